"""Continuous SPARQL over packets of triples, in rdflib's terms. Start with a `Session`."""

from importlib.util import find_spec

if find_spec("rdflib") is None:
    raise ModuleNotFoundError("fyke.rdf needs rdflib; pip install 'fyke[rdf]'", name="rdflib")

from fyke.rdf.session import Query, Session

__all__ = ["Query", "Session"]


def __dir__() -> list[str]:
    return [*__all__]
