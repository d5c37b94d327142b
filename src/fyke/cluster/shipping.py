"""Takes a rule set to executors that have fyke and the user's packages, but not the user's files.

DRL, ETALIS and SPARQL travel as syntax trees, and are lowered again there. The user's own Python
travels by value, so it may come from a file, `__main__` or a notebook. Where that cannot be done,
as when a function uses a lock or an open file, the executors run the rule files' source instead.
"""

import dataclasses
import io
import os
import pickle
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any

from pyspark import cloudpickle

from fyke.ingress import Source
from fyke.io.rdf.background import is_background, loaded
from fyke.io.sources import expanded
from fyke.model.errors import RunError, UsageError
from fyke.model.rules import Program
from fyke.session.ruleset import RuleSet, makings_of, plan_of, rests_on_ontology
from fyke.session.sources import type_names

_RULE_FILE = "fyke_rules_"
_REGISTRY = threading.Lock()
_INSTALLED = ("site-packages", "dist-packages", sysconfig.get_path("stdlib") + os.sep)


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)  # type: ignore[no-untyped-call]
        self.rule_files: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if value is dataclasses.MISSING:  # A copy of it would be every field's default.
            return getattr, (dataclasses, "MISSING")
        if callable(value) and str(getattr(value, "__module__", "")).startswith(_RULE_FILE):
            self.rule_files.add(value.__module__)
        return super().reducer_override(value)  # type: ignore[no-untyped-call]


def shipped(contents: object) -> bytes:
    """Raises UsageError if it holds something that cannot leave this process."""
    own = [each for each in list(sys.modules.values()) if _is_users(each)]
    for by_value in (own, []):
        pickler = _Pickler(file := io.BytesIO())
        try:
            with _copied(by_value):
                pickler.dump(contents)  # type: ignore[no-untyped-call]
        except Exception as error:  # Objects refuse to be pickled in ways of their own.
            problem = error
            continue
        names = [] if by_value else sorted(pickler.rule_files & sys.modules.keys())
        paths = {name: str(sys.modules[name].__file__) for name in names}
        sources = {name: (path, Path(path).read_bytes()) for name, path in paths.items()}
        return pickle.dumps((sources, file.getvalue()))
    raise UsageError(
        f"the rules cannot be sent to Spark's executors ({problem}); let the function that needs "
        "that object make it, or move both to a rule file, or to a module that executors have"
    )


def received(data: bytes) -> Any:
    sources, contents = pickle.loads(data)
    try:
        for name, (path, source) in sources.items():
            if getattr(sys.modules.get(name), "__source__", None) != source:
                _run(name, path, source)
        return pickle.loads(contents)
    except ImportError as error:
        raise RunError(
            f"an executor cannot load the rules: {error}; install that there, or send it along "
            "with spark-submit's --py-files"
        ) from None


def recipe_of(rules: RuleSet, facts: Sequence[Source]) -> bytes:
    """With what the reference facts tell the front ends: the names of types, and an ontology."""
    plan = plan_of(rules, None, facts)
    names = sorted(type_names(facts)) if makings_of(rules).etalis else []
    is_needed = rests_on_ontology(rules, plan)
    graphs = loaded(list(filter(is_background, expanded(facts)))) if is_needed else []
    return shipped((rules, [*(Source((), name) for name in names), *graphs]))


def rebuilt(recipe: bytes) -> tuple[RuleSet, Program]:
    rules, facts = received(recipe)
    return rules, plan_of(rules, None, facts).program


def _run(name: str, path: str, source: bytes) -> None:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(__file__=path, __source__=source)
    sys.path.append(os.path.dirname(path))
    with redirect_stdout(io.StringIO()):  # The driver has shown it already.
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))


def _is_users(module: object) -> bool:
    names = vars(module) if isinstance(module, ModuleType) else {}
    name, file = names.get("__name__", ""), names.get("__file__")
    if not isinstance(file, str) or sys.modules.get(name) is not module:
        return False
    is_ours = name.partition(".")[0] in ("fyke", "pyspark", "py4j")
    return file.endswith(".py") and not is_ours and not any(each in file for each in _INSTALLED)


@contextmanager
def _copied(modules: Sequence[ModuleType]) -> Iterator[None]:
    pickling: Any = cloudpickle
    with _REGISTRY:
        already = pickling.cloudpickle.list_registry_pickle_by_value()
        added = {each for each in modules if each.__name__ not in already}
        try:
            for module in added:
                pickling.register_pickle_by_value(module)
            yield
        finally:
            for module in added:
                pickling.unregister_pickle_by_value(module)
