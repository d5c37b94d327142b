"""The shapes of productions and views as nets. They are only drawn: no DRESS network has them."""

from collections.abc import Sequence

from fyke.analysis.verify.nets.petri import Net
from fyke.model import views as v
from fyke.model.productions import Element, Match, Production, alternatives


def production_net(productions: Sequence[Production]) -> Net:
    """A triangle for each, as in section 5.2.1 of the thesis."""
    net = Net("RETE, shape only: productions")

    def chain(elements: Sequence[Element], left: str, prefix: str) -> str:
        for number, element in enumerate(elements, 1):
            own = f"{prefix}.{number}"
            nested = enumerate(alternatives(element), 1)
            rights = [chain(each, left, f"{own}/{n}") for n, each in nested]
            if isinstance(element, Match):
                rights.append(f"{own} alpha memory")
                net.add(f"{own} {element.text}", [element.type], rights, tuple)
            net.add(f"{own} {type(element).__name__.lower()}", [left, *rights], [own], tuple)
            left = own
        return left

    for number, production in enumerate(productions, 1):
        net.initial[root := f"{number} root"] = ()
        net.add(production.name, [chain(production.elements, root, str(number))], [], tuple)
    return net


def view_net(views: v.Views) -> Net:
    net = Net("RETE, shape only: views")
    by_name = {each.name: each for each in views.views}
    for name, view in v.needed_for((each.view for each in views.outlets), by_name).items():
        for each in view.derivations if isinstance(view, v.Derived) else ():
            net.add(each.rule or name, [atom.view for atom in each.atoms], [name], tuple)
        if source := view.source if isinstance(view, v.Grouped | v.Sliced) else v.base_of(view):
            net.add(name, [source], [name], tuple)
    for outlet in views.outlets:
        net.add(outlet.name, [outlet.view], [], tuple)
    return net
