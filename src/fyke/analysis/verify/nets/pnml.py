"""Writes nets as PNML (ISO/IEC 15909-2), as place/transition nets: the colours are left out."""

import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from fyke.analysis.verify.nets.dress import dress_net, job_counts
from fyke.analysis.verify.nets.outlines import production_net, view_net
from fyke.analysis.verify.nets.petri import Net
from fyke.analysis.verify.nets.pieces import alike_pieces
from fyke.analysis.verify.nets.rete import rete_net
from fyke.network.nodes import Network
from fyke.network.readers import needed

_GRAMMAR = "http://www.pnml.org/version-2009/grammar"
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def pnml_of(networks: Iterable[Network]) -> str:
    root = Element("pnml", xmlns=f"{_GRAMMAR}/pnml")
    nets = [net for each in networks for net in _nets(each)]
    for number, net in enumerate(nets or [Net("no rules")], 1):
        _write(root, f"n{number}", net)
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _nets(network: Network) -> Iterator[Net]:
    for piece in (each for alike in alike_pieces(network) for each in alike):
        yield rete_net(f"RETE: {', '.join(piece.names)}", piece.rete)
        yield dress_net(
            f"DRESS: {', '.join(piece.names)}", piece.dress, job_counts(piece.dress)[-1]
        )
    for each in (c for c in network.components if c.runtime == "rete" and c.terminals):
        names = ", ".join(dict.fromkeys(terminal.rule.name for terminal in each.terminals))
        nodes = [network.nodes[id] for id in needed(network, each.terminals)]
        yield rete_net(f"RETE: {names}", nodes)
    if network.program.productions:
        yield production_net(network.program.productions)
    if network.program.views:
        yield view_net(network.program.views)


def _write(root: Element, id: str, net: Net) -> None:
    whole = _named(SubElement(root, "net", id=id, type=f"{_GRAMMAR}/ptnet"), net.name)
    page = SubElement(whole, "page", id=f"{id}page")
    for number, wire in enumerate(net.places):
        place = _named(SubElement(page, "place", id=f"{id}p{number}"), wire)
        if wire in net.initial:
            SubElement(SubElement(place, "initialMarking"), "text").text = "1"
    arcs = []
    for number, transition in enumerate(net.transitions):
        own = f"{id}t{number}"
        _named(SubElement(page, "transition", id=own), transition.name)
        arcs += [(f"{id}p{place}", own) for place in transition.takes]
        arcs += [(own, f"{id}p{p}") for wire in transition.gives for p in net.wires.get(wire, ())]
    for number, (source, target) in enumerate(arcs):
        SubElement(page, "arc", id=f"{id}a{number}", source=source, target=target)


def _named(element: Element, name: str) -> Element:
    SubElement(SubElement(element, "name"), "text").text = _NOT_XML.sub("\ufffd", name)
    return element
