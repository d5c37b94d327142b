"""Access control: which tokens are valid, and which types each sender may give.

No message made here shows a token, nor any part of a line of the file of tokens.
"""

import hmac
import os
import re
from hashlib import blake2b
from typing import NamedTuple

from fyke.ingress.rejects import Unauthorized, shown
from fyke.model.errors import UsageError

ROLES = ("send", "read", "admin")
_ROLE = re.compile(r"(?<![^\s,])roles?=(\S*)")


class Sender(NamedTuple):
    name: str
    types: frozenset[str]
    """Empty if it may give any record."""
    digest: bytes
    roles: frozenset[str]

    def may_give(self, type_name: object) -> bool:
        is_own = not self.types or (isinstance(type_name, str) and type_name in self.types)
        return is_own and "send" in self.roles


class Access:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        """Reads lines of `name token [type,...] [role=ROLE,...]`. Raises UsageError."""
        self._key = os.urandom(32)
        self._senders: dict[bytes, Sender] = {}
        self.tokens: list[str] = []
        """Only so that they can be taken out of what is shown."""
        for number, line in enumerate(_lines(path), 1):
            if not (words := line.split(None, 2)) or words[0].startswith("#"):
                continue
            if len(words) == 1:
                raise UsageError(f"{path}:{number}: write a name and a token, and then any types")
            name, token, *rest = words
            grants = "".join(rest).partition("#")[0]
            types = frozenset(_ROLE.sub("", grants).replace(",", " ").split())
            roles = _roles(grants, f"{path}:{number}")
            digest = self._digest(token)
            if digest[:16] in self._senders:
                raise UsageError(f"{path}:{number}: a line above has this token; give each its own")
            self._senders[digest[:16]] = Sender(name, types, digest, roles)
            self.tokens.append(token)
        if not self.tokens:
            raise UsageError(f"{path} holds no token; write lines of `name token [type,...]`")

    def sender(self, token: object) -> Sender | None:
        """Compares digests under a secret key, so its time tells nothing of any valid token."""
        if not isinstance(token, str):
            return None
        digest = self._digest(token)
        found = self._senders.get(digest[:16])
        return found if found and hmac.compare_digest(found.digest, digest) else None

    def check(self, token: object, type_name: object) -> None:
        """`type_name` is None for a record that can touch every type. Raises Unauthorized."""
        if not token:
            raise Unauthorized("the record has no token; give it a @token from the --tokens file")
        if (sender := self.sender(token)) is None:
            raise Unauthorized("the record's token is not in the --tokens file; check it")
        if "send" not in sender.roles:
            raise Unauthorized(f"{sender.name} may only read; see its line in the --tokens file")
        if not sender.may_give(type_name):
            what = (
                "clock lines, or records with no @type" if type_name is None else shown(type_name)
            )
            raise Unauthorized(
                f"{sender.name} may give only {', '.join(sorted(sender.types))}, and not {what}; "
                "see its line in the --tokens file"
            )

    def _digest(self, token: str) -> bytes:
        return blake2b(token.encode(errors="surrogatepass"), key=self._key).digest()


def _roles(grants: str, place: str) -> frozenset[str]:
    named = {role for each in _ROLE.findall(grants) for role in each.rstrip(",").split(",")}
    if not named <= {*ROLES}:
        raise UsageError(f"{place}: write role=send, role=read, role=send,read or role=admin")
    return frozenset(ROLES if "admin" in named else named or ["send"])


def _lines(path: str | os.PathLike[str]) -> list[str]:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read().split("\n")
    except OSError as error:
        raise UsageError(f"cannot read the tokens in {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not in UTF-8; save the tokens as UTF-8") from None
