"""Keeps DRL that came over HTTP away from the libraries behind the objects that are bound.

A module for --bind offers all that it imports, and its classes inherit methods, such as one that
reads a file. Confined, a rule has what the user's own code defines, and of Python's library and of
installed packages only the names that trusted rule files spell. Compiled rules share their lookups,
so this holds for the whole process, and changes nothing for the trusted files.
"""

import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable
from functools import lru_cache
from types import ModuleType

_HARMLESS = ("enum", "collections", "types", "uuid")
"""Their objects only hold data."""
_trusted: set[str] = set()
is_confined = False


def trust(text: str) -> None:
    _trusted.update(map(_plain, re.findall(r"\w+", text)))


def confine() -> None:
    global is_confined
    is_confined = True


def offers(name: str, value: object) -> bool:
    """Whether a rule may use what is bound to this name. Mere data always is."""
    if not is_confined or _plain(name.rpartition(".")[2]) in _trusted:
        return True
    if isinstance(value, ModuleType):
        return not _is_library(value.__name__)
    module = getattr(value, "__module__", None) or type(value).__module__
    return not (callable(value) and _is_library(module))


def shows(kinds: Iterable[type], name: str) -> bool:
    """Whether a confined rule may see an attribute that these classes define."""
    if _plain(name) in _trusted:
        return True
    modules = (each.__module__ for each in kinds)
    return all(each in _HARMLESS or not _is_library(each) for each in modules)


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    """The same for a field, its getter and its setter, in Java's spelling and in Python's."""
    return re.sub(r"^(?:get|set|is)(?=[A-Z_])", "", name).replace("_", "").lower()


@lru_cache(maxsize=1024)
def _is_library(module: str) -> bool:
    if (top := module.partition(".")[0]) == "fyke":
        return not module.startswith("fyke.languages.drl.")
    if top not in sys.modules:  # One beside a rule file, which is forgotten at the next load.
        return top in sys.stdlib_module_names
    file = getattr(sys.modules.get(module), "__file__", None)
    folders = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
    return not file or any(file.startswith(each + os.sep) for each in folders)
