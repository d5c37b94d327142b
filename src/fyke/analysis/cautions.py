"""The warnings of `fyke check`: rules that are right, but probably not what their author wants."""

from collections.abc import Iterator

from fyke.analysis.productions import unbounded_types
from fyke.model.errors import Span
from fyke.network.nodes import Network, TerminalNode


def warnings(network: Network) -> list[str]:
    terminals = (each for component in network.components for each in component.terminals)
    found = [
        _located(each.rule.span, each.rule.name, text)
        for each in sorted(terminals, key=lambda terminal: terminal.rank)
        for text in _cautions(each)
    ]
    nodes = (each for component in network.components for each in component.productions)
    for node in sorted(nodes, key=lambda node: node.index):
        for name in unbounded_types(node, network.program):
            text = (
                f"{name} events can matter to it at any later time, so those that it matches are "
                "kept for ever and memory grows without limit; give the type an expiry, or the "
                "pattern a window"
            )
            found.append(_located(node.production.span, node.production.name, text))
    return list(dict.fromkeys(found))


def _located(span: Span, rule: str, text: str) -> str:
    return ": ".join(filter(None, (str(span), f"rule {rule}", text)))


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
