"""Productions and their queries in words, made from the text that their front end gave."""

from collections.abc import Iterator, Sequence

from fyke.model import productions as p
from fyke.model.productions import Element, Match, Production, ProductionQuery, Salience, walk
from fyke.model.rules import MAIN, Controls, Program
from fyke.model.times import format_duration, format_instant
from fyke.network.nodes import ProductionNode


def controls_phrases(controls: Controls) -> list[str]:
    uses = {
        f"agenda group {controls.group}": controls.group != MAIN,
        f"activation group {controls.activation_group}": controls.activation_group is not None,
        "no-loop": controls.no_loop,
        "lock-on-active": controls.lock_on_active,
        "auto-focus": controls.auto_focus,
    }
    return [words for words, used in uses.items() if used]


def production_lines(node: ProductionNode, program: Program) -> Iterator[str]:
    production = node.production
    place = f" ({production.span})" if production.span.file else ""
    why = f", since {production.reason}" if production.reason else ""
    yield f"rule {production.name}{place}: rete runtime{why}"
    if attributes := [*controls_phrases(production.controls), *_timing(production)]:
        yield f"  {', '.join(attributes)}"
    yield from _lines(production.elements, kept_phrases(node, program), "  ")


def kept_phrases(node: ProductionNode, program: Program) -> Iterator[str]:
    """For each pattern. That of plain facts is empty."""
    return (_kept(match, horizon, program) for match, horizon in patterns_of(node))


def query_lines(query: ProductionQuery) -> Iterator[str]:
    place = f" ({query.span})" if query.span.file else ""
    yield f"query {query.name}({', '.join(query.parameters)}){place}: rete runtime, when asked"
    branches = query.body((True,) * len(query.parameters))
    yield from _alternatives([each.elements for each in branches], iter(()), "  ")


def unbounded_patterns(node: ProductionNode, program: Program) -> list[Match]:
    patterns = patterns_of(node)
    return [match for match, horizon in patterns if _kept(match, horizon, program) == _EVER]


_EVER = "kept for ever"


def patterns_of(node: ProductionNode) -> Iterator[tuple[Match, int | None]]:
    """Each with its horizon."""
    matches = (each for each in walk(node.production.elements) if isinstance(each, Match))
    return zip(matches, node.horizons, strict=True)


def _kept(match: Match, horizon: int | None, program: Program) -> str:
    kind = program.objects.types.get(match.type) if program.objects else None
    if match.length is not None:
        return f"keeps the newest {match.length}"
    if kind is None or not kind.is_event:
        return ""
    spans = [each for each in (horizon, match.duration, kind.expires) if each is not None]
    return f"kept for {format_duration(min(spans))}" if spans else _EVER


def _timing(production: Production) -> Iterator[str]:
    if isinstance(production.salience, Salience):
        yield f"salience {tidy(production.salience.value.text)}"
    if production.deadlines:
        yield f"waits for up to {format_duration(max(each for _, each in production.deadlines))}"
    if production.timer:
        yield f"timer {tidy(production.timer.text)}".rstrip()
    if production.effective is not None:
        yield f"from {format_instant(production.effective)}"
    if production.expires is not None:
        yield f"until {format_instant(production.expires)}"


def _lines(elements: Sequence[Element], kept: Iterator[str], indent: str) -> Iterator[str]:
    for element in elements:
        if isinstance(element, Match):
            yield indent + "; ".join(filter(None, (*_pattern(element), next(kept, ""))))
        else:
            yield indent + heading_of(element)
            yield from _alternatives(p.alternatives(element), kept, indent + "  ")


def _alternatives(
    alternatives: Sequence[Sequence[Element]], kept: Iterator[str], indent: str
) -> Iterator[str]:
    for number, elements in enumerate(alternatives):
        if number:
            yield f"{indent}or"
        yield from _lines(elements, kept, indent)


def _pattern(match: Match) -> Iterator[str]:
    yield f"match {tidy(match.text) or match.type}"
    if match.constants:
        yield f"hashed on {', '.join(tidy(each.read.text) for each in match.constants)}"
    if match.key:
        yield f"by key {tidy(match.key.own.text)}".rstrip()
    if match.listens is not None:
        yield f"listens to {', '.join(sorted(match.listens)) or 'no field'}"


def heading_of(element: Element) -> str:
    match element:
        case p.Check(test):
            return f"where {tidy(test.text)}"
        case p.Each(items):
            return f"each of {tidy(items.text)}"
        case p.Quantified(negated):
            return "not" if negated else "exists"
        case p.Ask(query, _, _, follows):
            return f"ask {query}" + ("" if follows else ", once")
        case _:
            assert isinstance(element, p.Accumulate)
            return tidy(element.start.text) or "accumulate"


def tidy(text: str) -> str:
    return " ".join(text.split())
