"""Evaluates annotations that are text, as `from __future__ import annotations` leaves them all."""

import sys
import typing
from collections import ChainMap
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from fyke.languages.python.places import user_frames
from fyke.model.errors import RuleError


def resolve(annotation: object, owner: Any, known: Mapping[str, type]) -> Any:
    """An annotation of a class or function, with the names that were in scope where it stands.

    Python keeps no local names for an annotation, so they are taken from the enclosing functions
    that are still running. The `known` classes stand in for those of any that have returned.
    """
    if isinstance(annotation, type):
        return annotation
    scopes: list[Any] = []
    if isinstance(owner, type):
        # Only inner classes: in `date: date = None`, the annotation means the module's `date`.
        inner = {name: each for name, each in vars(owner).items() if isinstance(each, type)}
        scopes.append({owner.__name__: owner, **inner})
    for frame in user_frames():
        if getattr(owner, "__qualname__", "").startswith(f"{frame.f_code.co_qualname}.<locals>."):
            scopes.append(frame.f_locals)
    module = sys.modules.get(getattr(owner, "__module__", ""))
    names = getattr(owner, "__globals__", vars(module) if module else {})
    scopes += [names, known]
    # Text, unlike a ForwardRef, is allowed to be anything that a class body may say.
    text = getattr(annotation, "__forward_arg__", annotation)
    try:
        found = eval(text, names, ChainMap(*scopes)) if isinstance(text, str) else text
        if isinstance(found, type) or typing.get_origin(found) is typing.Final:
            return found
        holder = SimpleNamespace(__annotations__={"it": found})
        return typing.get_type_hints(holder, names, ChainMap(*scopes), include_extras=True)["it"]
    except Exception as error:
        raise RuleError(
            f"the annotation {text!r} cannot be evaluated ({error}); "
            "define or import what it names above this line"
        ) from None
