"""The text of the rules that run. Edits are held in the place of files, and never written to them.

A draft is loaded from the texts that are held and from nothing else, so no name in a request or in
a rule can lead to another file. A checkpoint has the edits together with the state that they made.
"""

import json
import logging
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

from fyke.languages.drl.java import confinement
from fyke.languages.sources import decoded
from fyke.languages.texts import Texts, reading
from fyke.model.errors import UsageError
from fyke.server.problems import Refusal
from fyke.server.schemas import Edit, Language, RuleFile
from fyke.session.ruleset import RuleSet
from fyke.store.checkpoints import Parts

_PART = "served/rules.json"
_LANGUAGES: dict[str, Language] = {
    ".drl": "drl",
    ".event": "etalis",
    ".rq": "sparql",
    ".rules": "rules",
}
_NEW_NAME = re.compile(r"\w[\w .+-]{0,80}\.(?:drl|event|rq|rules|py)", re.IGNORECASE)
_NO_PYTHON = "Python can do all that the server can, so it is taken only with --allow-python"
_log = logging.getLogger("fyke")


def language_of(path: str) -> Language:
    """As for `load`, a file of no other language is Python."""
    return next((each for end, each in _LANGUAGES.items() if path.lower().endswith(end)), "python")


class Overlay(NamedTuple):
    text: str | None
    """None for a file that is taken out."""
    base: str | None
    """The digest of the file on disk that it stands for; None for a new file."""


@dataclass(frozen=True)
class Edition:
    """The files of one rule set, by whole path."""

    paths: tuple[str, ...]
    """Those that are loaded."""
    texts: Texts
    """Those, what they include, and the modules of --bind."""
    overlays: Mapping[str, Overlay]
    folder: str
    """Where a new file seems to be."""

    @cached_property
    def names(self) -> dict[str, str]:
        """By path, for the files that may be shown."""
        shown = [*self.paths, *(e for e in self.texts.files if language_of(e) != "python")]
        bases = [os.path.basename(each) for each in dict.fromkeys(shown)]
        return {
            path: base if bases.count(base) == 1 else os.path.relpath(path, self.folder)
            for path, base in zip(dict.fromkeys(shown), bases, strict=True)
        }

    def name_of(self, path: str) -> str:
        return self.names.get(os.path.abspath(path), os.path.basename(path))

    def path_of(self, name: str) -> str | None:
        """A file answers to its path too."""
        known = {name: path for path, name in self.names.items()}
        return known.get(name) or next((e for e in self.names if e == os.path.abspath(name)), None)


class Running(NamedTuple):
    edition: Edition
    rules: RuleSet


class Rulebook:
    """Only the engine's thread changes it, and then by replacing `running` whole."""

    def __init__(self, restored: Parts, allows_python: bool) -> None:
        self._allows_python = allows_python
        self._saved = {
            name: {path: Overlay(*each) for path, each in own.items()}
            for name, own in json.loads(restored.get(_PART, b"{}")).items()
        }
        self.running: Mapping[str, Running] = {}

    def read(
        self, name: str, paths: Sequence[str], load: Callable[[Sequence[str]], RuleSet]
    ) -> Running:
        """From the disk, with the edits of files that have not changed there since."""
        own = self.running[name].edition.overlays if name in self.running else self._saved.get(name)
        overlays = dict(self._standing(own or {}))
        whole = [*map(os.path.abspath, paths)]
        folder = os.path.dirname(whole[0]) if whole else os.getcwd()
        whole += [path for path, each in overlays.items() if each.base is None]
        held = {
            path: each.text.encode() for path, each in overlays.items() if each.text is not None
        }
        kept = tuple(dict.fromkeys(each for each in whole if each in held or each not in overlays))
        with reading(texts := Texts(held, lines=_python_lines(held), on_read=_trust)):
            try:
                rules = load(kept)
            finally:
                texts.publish()
        return Running(Edition(kept, texts, overlays, folder), rules)

    def put(self, name: str, running: Running) -> None:
        self.running = {**self.running, name: running}

    def drafted(self, edition: Edition, edits: Sequence[Edit]) -> Edition:
        """Raises Refusal. Nothing is loaded yet."""
        paths, files, overlays = [*edition.paths], {**edition.texts.files}, {**edition.overlays}
        for edit in edits:
            path = edition.path_of(edit.name) or self._new_path(edition, edit)
            if path in files and edit.text == decoded(files[path]):
                continue
            if language_of(path) == "python" and not self._allows_python:
                raise Refusal(403, f"{edit.name}: {_NO_PYTHON}; send DRL, ETALIS or SPARQL")
            self._note_sent(path)
            base = overlays[path].base if path in overlays else _digest(files.get(path))
            overlays[path] = Overlay(edit.text, base)
            if edit.text is None:
                paths = [each for each in paths if each != path]
                files.pop(path, None)
            else:
                paths += [path] * (path not in files)
                files[path] = edit.text.encode()
            if base == _digest(files.get(path)):
                del overlays[path]
        if edition.paths and not paths:
            raise Refusal(422, "the rule set would have no file left; keep one, even if empty")
        lines = _python_lines({path: files[path] for path in files if path in paths})
        texts = Texts(files, is_sealed=True, lines=lines)
        return replace(edition, paths=tuple(paths), texts=texts, overlays=overlays)

    def files(self, running: Mapping[str, Running]) -> Iterator[RuleFile]:
        for rule_set, (edition, _) in running.items():
            for path, name in edition.names.items():
                is_locked = language_of(path) == "python" and not self._allows_python
                yield RuleFile(
                    rule_set=rule_set,
                    name=name,
                    language=language_of(path),
                    text=decoded(edition.texts.files[path]),
                    editable=not is_locked,
                    reason=f"{_NO_PYTHON}." if is_locked else None,
                    edited=path in edition.overlays,
                )

    def parts(self) -> Parts:
        overlays = {name: each.edition.overlays for name, each in self.running.items()}
        return {_PART: json.dumps(overlays).encode()}

    def _new_path(self, edition: Edition, edit: Edit) -> str:
        if not _NEW_NAME.fullmatch(edit.name):
            advice = "give a name with no folder that ends in .drl, .event, .rq or .rules"
            raise Refusal(422, f"{edit.name[:100]!r} cannot name a rule file; {advice}")
        if edit.text is None:
            raise Refusal(422, f"the rule set has no file {edit.name} to take out")
        if (path := os.path.join(edition.folder, edit.name)) in edition.texts.files:
            raise Refusal(422, f"{edit.name} is the name of a module of --bind; choose another")
        return path

    def _standing(self, overlays: Mapping[str, Overlay]) -> Iterator[tuple[str, Overlay]]:
        for path, overlay in overlays.items():
            now = None
            if overlay.base:  # A new file stands for none, whatever is on disk by its name.
                with suppress(OSError), open(path, "rb") as file:
                    now = _digest(data := file.read())
                    _trust(path, data)
            if overlay.base != now:
                _log.warning("%s has changed on disk, so its edit over HTTP is dropped", path)
            elif language_of(path) == "python" and not self._allows_python:
                raise UsageError(
                    f"the state has Python that came over HTTP, as {os.path.basename(path)}; give "
                    "--allow-python again, or --forget-edits"
                )
            else:
                self._note_sent(path)
                yield path, overlay

    def _note_sent(self, path: str) -> None:
        if language_of(path) == "drl" and not self._allows_python:
            confinement.confine()


def version_of(running: Mapping[str, Running]) -> str:
    digest = blake2b(digest_size=8)
    for name, (edition, _) in running.items():
        for path, shown in edition.names.items():
            digest.update(ascii((name, shown, len(edition.texts.files[path]))).encode())
            digest.update(edition.texts.files[path])
    return digest.hexdigest()


def _trust(path: str, data: bytes) -> None:
    if language_of(path) == "drl":
        confinement.trust(decoded(data))


def _digest(data: bytes | None) -> str | None:
    return None if data is None else blake2b(data, digest_size=16).hexdigest()


def _python_lines(files: Mapping[str, bytes]) -> dict[str, list[str]]:
    """The readers of the other languages leave their lines themselves."""
    own = (path for path in files if language_of(path) == "python")
    return {path: decoded(files[path]).splitlines(keepends=True) for path in own}
