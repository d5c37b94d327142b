"""Terms, patterns and conditions as their user wrote them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fyke.analysis.explain.answers import Condition, RulePlace
from fyke.analysis.explain.places import condition_at, rule_at
from fyke.analysis.explain.views.matching import Binding, filled, unified
from fyke.analysis.explain.views.shapes import Shapes
from fyke.analysis.explain.views.spelling import aggregates_in, bare, call_at, expression_at
from fyke.analysis.origins import is_rule, is_users, own_rules
from fyke.analysis.triples import Wording, shortened
from fyke.model import views as v
from fyke.model.errors import Span
from fyke.model.types import Value
from fyke.model.views import Atom, Cell, Derivation, Part, Term, Variable

_KEYWORDS = {"matched": "OPTIONAL", "minus": "MINUS", "exists": "EXISTS"}


def name_of(variable: Variable) -> str:
    """As the user has it, less the question mark. Empty for one that they did not write."""
    name = variable.name.strip("? ").partition("'")[0]
    return name if name[:1].isalpha() else ""


class Phrases:
    def __init__(self, views: v.Views, shapes: Shapes) -> None:
        self._shapes = shapes
        self._texts = {each.name: each.text for each in views.outlets if each.text}
        files = [span.file for _, span in own_rules(views)]
        self.wording = Wording(files, shapes.views, self._texts.values())

    def term(self, term: Term) -> str:
        if isinstance(term, Variable):
            return f"?{name}" if (name := name_of(term)) else "[]"
        return (isinstance(term, str) and bare(term)) or self.wording.term(term)

    def terms(self, terms: Iterable[Term]) -> str:
        return " ".join(map(self.term, terms))

    def value(self, cell: Cell) -> Value:
        return shortened(cell, self.term(cell)) if isinstance(cell, str) else cell

    def values(self, variables: Iterable[Variable], binding: Binding) -> dict[str, Value]:
        own = (each for each in variables if name_of(each) and each in binding)
        return {self.term(each): self.value(binding[each]) for each in own}

    def pattern(self, view: str, terms: Sequence[Term]) -> str:
        shapes = self._shapes
        if shapes.is_graph(view):
            text = self.terms(terms[-3:])
            if window := shapes.window_of(view):
                return f"{text} in {self.wording.window(window)}"
            return f"{text} in GRAPH {self.term(terms[0])}" if terms[3:] else text
        if shapes.is_path(view):
            return f"a path between {' and '.join(map(self.term, terms[-2:]))}"
        if shapes.is_inferred(view):
            return f"{self.wording.name(view)}({self.terms(e for e in terms if e is not None)})"
        inner = " . ".join(dict.fromkeys(self._inside(view, terms)))
        keyword = _KEYWORDS.get(view.rpartition("/")[2].rstrip("0123456789"))
        if not inner:
            return f"VALUES or IN with {self.terms(terms)}"
        return f"{keyword} {{ {inner} }}" if keyword else f"{{ {inner} }}"

    def is_written(self, part: Part, derivation: Derivation) -> bool:
        """Whether it stands for a pattern or an expression of the user's, or of a regime's."""
        if not part.span.line or part.span == derivation.span:
            return False
        if isinstance(part, Atom):
            return not part.is_demand
        return all(each.span != part.span for each in derivation.atoms)

    def condition(self, part: Part, derivation: Derivation, binding: Binding) -> Condition:
        query = None if is_rule(derivation) else self._texts.get(derivation.rule)
        span = self.span_of(part)
        if isinstance(part, Atom):
            text = f"{'no ' * part.negated}{self.pattern(part.view, part.terms)}"
        else:
            text = (expression_at(query, span) if query else call_at(span)) or "a condition"
        values = self.values(v.mentioned_by(part), binding)
        if not isinstance(part, Atom):
            unnamed = [each for each in v.variables_in(part.formula) if not name_of(each)]
            if len(calls := aggregates_in(text)) == len(unnamed):
                pairs = zip(calls, unnamed, strict=True)
                values |= {call: self.value(binding.get(each)) for call, each in pairs}
        found = condition_at(span, text, values)
        if not (query and 0 < span.line <= query.count("\n") + 1):
            return found
        code = query.split("\n")[span.line - 1].strip()
        return replace(found, code=code)

    def span_of(self, part: Part) -> Span:
        """That of a part of a query with no name is where its first pattern is."""
        if isinstance(part, Atom) and self._shapes.is_helper(part.view):
            view = self._shapes.views[part.view]
            own = view.derivations if isinstance(view, v.Derived) else ()
            spans = (self.span_of(e) for d in own for e in d.atoms if not e.is_demand)
            return next(spans, part.span)
        return part.span

    def place(self, derivation: Derivation) -> RulePlace:
        name, span = derivation.rule, derivation.span
        if is_users(derivation):
            return rule_at(span, name)
        return RulePlace(f"{name} of {span.file.rpartition('/')[2].removesuffix('.rules')}")

    def _inside(self, name: str, terms: Sequence[Term]) -> Iterator[str]:
        view = self._shapes.views[name]
        if isinstance(view, v.Grouped | v.Sliced):
            yield from self._inside(view.source, ())
        for derivation in view.derivations if isinstance(view, v.Derived) else ():
            binding = unified(derivation.head, terms, {})
            for part in () if binding is None else derivation.body:
                if isinstance(part, v.Test) and self.is_written(part, derivation):
                    yield f"FILTER({self.condition(part, derivation, {}).text})"
                elif isinstance(part, Atom) and not (part.is_demand or part.negated):
                    own = filled(part.terms, binding or {})
                    is_helper = self._shapes.is_helper(part.view)
                    yield from (
                        self._inside(part.view, own)
                        if is_helper
                        else [self.pattern(part.view, own)]
                    )
