"""The warnings of `fyke check`: rules that are right, but probably not what their author wants."""

from collections.abc import Iterator

from fyke.network.nodes import Network, TerminalNode


def warnings(network: Network) -> list[str]:
    terminals = (each for component in network.components for each in component.terminals)
    return [
        ": ".join(filter(None, (str(each.rule.span), f"rule {each.rule.name}", text)))
        for each in sorted(terminals, key=lambda terminal: terminal.rank)
        for text in _cautions(each)
    ]


def _cautions(terminal: TerminalNode) -> Iterator[str]:
    if not terminal.paths:
        yield "it can never fire, since its time bounds contradict each other"
    windows = {each.pattern.var for each in terminal.rule.windows}
    for pattern in terminal.unbounded:
        bound = "a condition on its age" if pattern.var in windows else "`within=`"
        yield (
            f"nothing bounds how old {pattern.var} can be, so its {pattern.type} events are kept "
            f"for ever and memory grows without limit; give it a time bound, such as {bound}"
        )
