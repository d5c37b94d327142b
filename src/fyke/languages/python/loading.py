"""Runs a Python rule file and returns its `rules`. What it gives depends on no earlier load.

The file runs under a module name of its own and its folder is searched after installed packages,
so a file called `csv.py`, or one beside it, hides nothing from fyke or from the user's program.
"""

import importlib
import linecache
import os
import sys
import threading
import zlib
from types import ModuleType

from fyke.languages.python.definitions import Definitions
from fyke.languages.python.places import user_code
from fyke.languages.texts import read_rules
from fyke.model.errors import RuleError, Span


class _Neighbours:
    """The folders and modules that rule files have brought into this process."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._folders: set[str] = set()
        self._modules: set[str] = set()

    def enter(self, folder: str) -> None:
        """Puts this folder before those of other rule files, and forgets what they imported."""
        while self._modules:
            sys.modules.pop(self._modules.pop(), None)
        if folder in self._folders or folder not in sys.path:
            self._folders.add(folder)
            others = [each for each in sys.path if each in self._folders and each != folder]
            sys.path[:] = [each for each in sys.path if each not in self._folders]
            sys.path += [folder, *others]
        importlib.invalidate_caches()

    def note(self, folder: str, names: set[str]) -> None:
        """Remembers which of these new modules were found in the folder itself."""
        for name in names:
            module = sys.modules.get(name)
            own = os.path.join(folder, name.partition(".")[0])
            places = [getattr(module, "__file__", None) or "", *getattr(module, "__path__", ())]
            if any(each in (own, f"{own}.py") or each.startswith(own + os.sep) for each in places):
                self._modules.add(name)


_NEIGHBOURS = _Neighbours()


def load_file(path: str | os.PathLike[str]) -> Definitions:
    """The rule set that a file names `rules`. Whatever goes wrong is a RuleError."""
    return _rules_of(run_file(path), Span(os.path.abspath(path)))


def run_file(path: str | os.PathLike[str]) -> ModuleType:
    file = os.path.abspath(path)
    try:
        source = read_rules(file)
    except OSError as error:
        raise RuleError(f"the rule file cannot be read: {error.strerror}", Span(file)) from None
    module = ModuleType(f"fyke_rules_{zlib.crc32(os.fsencode(file)):08x}")
    module.__file__ = file
    folder = os.path.dirname(file)
    with _NEIGHBOURS.lock:
        _NEIGHBOURS.enter(folder)
        linecache.checkcache()
        # Dataclasses and pydantic look a class's module up by name.
        sys.modules[module.__name__] = module
        before = set(sys.modules)
        try:
            with user_code(Span(file)):
                exec(compile(source, file, "exec", dont_inherit=True), vars(module))
        finally:
            _NEIGHBOURS.note(folder, set(sys.modules) - before)
    return module


def _rules_of(module: ModuleType, span: Span) -> Definitions:
    rules = vars(module).get("rules")
    if isinstance(rules, Definitions):
        return rules
    others = [name for name, each in vars(module).items() if isinstance(each, Definitions)]
    fix = f"rename `{others[0]}`" if others else "add `rules = fyke.RuleSet()` at its top level"
    raise RuleError(f"the file has no rule set called `rules`; {fix}", span)
