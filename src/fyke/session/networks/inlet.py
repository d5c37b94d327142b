"""Makes one rule set's facts of the values that other parts of a network give it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from fyke.ingress import Counts, Reject
from fyke.ingress.catalogue import Catalogue
from fyke.ingress.decoder import Decoder, Setting
from fyke.ingress.guard import Guard
from fyke.ingress.triples import RECORD
from fyke.io.records import Reader
from fyke.model.errors import EvaluationError
from fyke.model.steps import Fact
from fyke.model.types import FactType, Value
from fyke.session.networks.fits import Fit
from fyke.session.networks.wiring import Wiring


class Inlet:
    """From one producer or rule set."""

    def __init__(
        self, wiring: Wiring, origin: str, taker: str, reject: Callable[[Reject], Reject]
    ) -> None:
        self.origin, self._taker, self._wiring, self._reject = origin, taker, wiring, reject
        self.catalogue: Catalogue = wiring.catalogues[taker]
        self._fits: dict[int, tuple[FactType, Fit | None]] = {}
        self._problem: Reject | None = None
        setting = Setting(self.catalogue, Counts(), self._note, None, None, None, Guard())
        self._decoder = Decoder(setting, Reader(), origin, origin, None)

    def carries(self, name: str) -> bool:
        return self._wiring.route(self.origin, name, self._taker) is not None

    def fit(self, kind: FactType) -> Fit | None:
        """None unless the type reaches the rule set, and is read there."""
        if id(kind) not in self._fits:
            fit = self._wiring.fit(self.origin, kind, self._taker)
            self._fits[id(kind)] = kind, fit if self.carries(kind.name) else None
        return self._fits[id(kind)][1]

    def is_plain(self, fit: Fit) -> bool:
        return fit.is_plain and fit.wanted.name not in self.catalogue.exact

    def fact(
        self, fit: Fit, id: str, values: Sequence[Value], start: int, end: int, position: int
    ) -> Fact | Reject | None:
        """None if the rules have no use for it after all."""
        wanted, timing = fit.wanted, fit.wanted.timing
        if self.is_plain(fit) and not (timing and timing.time) and None not in values:
            first, last = (start, end) if timing else (None, None)
            return Fact(wanted.name, id, fit.values(values), first, last, 0, wanted.entry)
        try:
            record = fit.record(values, start, end)
        except EvaluationError as error:
            return Reject("invalid", str(error), self.origin, position, {"@id": id})
        if wanted is RECORD and "stream" not in record:
            route = self._wiring.route(self.origin, fit.given.name, self._taker)
            record["stream"] = route and route.stream
        name = wanted.name if wanted is RECORD else fit.given.name
        return self.decoded({**record, "@type": name, "@id": id}, position)

    def decoded(self, record: dict[str, object], position: int) -> Fact | Reject | None:
        self._problem = None
        item = self._decoder.decode(record, position)
        fact = item[1][0] if item and item[1] else None
        return fact if isinstance(fact, Fact) else self._problem

    def reject(self, reject: Reject) -> None:
        message = f"on the way to {self._taker}: {reject.message}"
        self._reject(replace(reject, message=message))

    def _note(self, reject: Reject) -> Reject:
        self._problem = reject
        return reject
