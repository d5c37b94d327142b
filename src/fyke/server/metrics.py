"""The server's figures in Prometheus's terms. No label takes its value from a record."""

from collections.abc import Iterable, Iterator, Mapping

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from fyke.analysis.plan import rules_in
from fyke.io.writers import output_types
from fyke.model.rejects import REASONS
from fyke.model.times import DAWN
from fyke.server.census import Figures
from fyke.server.service import Service

_Samples = Iterable[tuple[tuple[str, ...], float]]


def exposition(service: Service, figures: Figures) -> bytes:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_Figures(service, figures))
    return generate_latest(registry)


class _Figures(Collector):
    def __init__(self, service: Service, figures: Figures) -> None:
        self._service, self._figures = service, figures

    def collect(self) -> Iterator[Metric]:
        service, (uptime, clock, total, flows, sets, *_) = self._service, self._figures
        rules = [(n, r.name, e.sizes) for n, e in sets.items() for r in rules_in(e.network)]
        results = [
            ((name, kind, op), count)
            for name, each in sets.items()
            for known in [{kind.name for kind in output_types(each.network.program)}]
            for op, counts in (("+", each.stats.added), ("-", each.stats.withdrawn))
            for kind, count in _by_known(counts, known).items()
        ]
        yield _counter("records_read", "Records read, from all sources.", "", [((), total.read)])
        rejects = [((each,), total.rejected.get(each, 0)) for each in REASONS]
        yield _counter("rejects", "Records turned away, and errors of rules.", "reason", rejects)
        skipped = [((), sum(total.skipped.values()))]
        yield _counter("records_skipped", "Records that no rule reads.", "", skipped)
        yield _counter("results", "Results added and withdrawn.", "rule_set type op", results)
        passed = [((part, way), count) for part, own in flows.items() for way, count in own.items()]
        yield _counter("part_records", "Records through each part.", "part direction", passed)
        fired = [((name, rule), sizes.firings[rule]) for name, rule, sizes in rules]
        yield _counter("rule_firings", "How often each rule has fired.", "rule_set rule", fired)
        replies = [((str(status),), count) for status, count in dict(service.replies).items()]
        yield _counter("http_replies", "Replies, by status.", "status", replies)

        held = [((name, rule), e.rules[rule] + e.matches[rule]) for name, rule, e in rules]
        yield _gauge("rule_state", "Facts and rows that each rule holds.", "rule_set rule", held)
        state = [((name,), e.sizes.facts + e.sizes.all_matches) for name, e in sets.items()]
        yield _gauge("state", "Facts and rows in working memory.", "rule_set", state)
        for name, about, value in (
            ("records_held", "Records that wait for --max-delay.", total.held),
            ("pending", "Matches that wait only for the clock.", total.pending),
            ("clock_seconds", "The event time reached.", None if clock == DAWN else clock / 1e6),
            ("figures_age_seconds", "Since the engine gave these.", service.desk.uptime - uptime),
            ("http_queued_bytes", "Of requests not yet answered.", service.uploads.queued),
            ("http_readers", "Replies with results or rejects under way.", service.readers),
        ):
            yield _gauge(name, about, "", [] if value is None else [((), value)])


def _by_known(counts: Mapping[str, int], known: set[str]) -> dict[str, int]:
    """A production can output whatever type it was given, and those share the empty name."""
    found = dict.fromkeys(sorted(known), 0)
    for name, count in counts.items():
        key = name if name in known or "" not in known else ""
        found[key] = found.get(key, 0) + count
    return found


def _counter(name: str, about: str, labels: str, samples: _Samples) -> Metric:
    return _filled(CounterMetricFamily(f"fyke_{name}", about, labels=labels.split()), samples)


def _gauge(name: str, about: str, labels: str, samples: _Samples) -> Metric:
    return _filled(GaugeMetricFamily(f"fyke_{name}", about, labels=labels.split()), samples)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, samples: _Samples) -> Metric:
    for labels, value in samples:
        family.add_metric([each.encode(errors="replace").decode() for each in labels], value)
    return family
