"""Finds password guessing in a Linux server's login log, and the logins that follow it.

    fyke run examples/ssh/rules.py -i /var/log/auth.log

The log's times have no year or zone; give --year and --timezone if the defaults are wrong.
"""

from dataclasses import dataclass
from datetime import datetime

import fyke
from fyke import Rule

rules = fyke.RuleSet()

TOO_MANY = 10
SSHD = r"^(?P<ts>\w{3} +\d+ \d\d:\d\d:\d\d) \S+ sshd\[\d+\]: "
# The client chooses the user name, so only the last "from" in a line can be trusted.
WHO = r"(?P<user>.*) from (?P<source>\S+) port \d+"


@rules.event(
    time="ts",
    line=SSHD
    + r"(?:message repeated (?P<repeats>\d+) times: \[ )?Failed password for (?:invalid user )?"
    + WHO,
)
@dataclass
class Failure:
    ts: datetime
    user: str | None
    source: str
    repeats: int | None  # syslog folds equal lines into one


@rules.event(time="ts", line=SSHD + r"Accepted (?P<method>\S+) for " + WHO)
@dataclass
class Login:
    ts: datetime
    method: str
    user: str
    source: str


@rules.event(time="ts")
@dataclass
class Guessing:
    ts: datetime
    source: str
    tries: int
    users: int


@rules.rule
def guessing(r: Rule, failure: Failure, past: Failure) -> None:
    """This failure takes an address to ten wrong passwords in five minutes."""
    recent = r.window(past, past.source == failure.source, last="5m", at=failure)
    tries = recent.sum(fyke.coalesce(past.repeats, 1))
    r.where(tries >= TOO_MANY, tries - fyke.coalesce(failure.repeats, 1) < TOO_MANY)
    r.emit(Guessing, source=failure.source, tries=tries, users=recent.distinct(past.user))


@rules.rule
def login_after_guessing(r: Rule, login: Login, attack: Guessing) -> None:
    """An address gets in within an hour of guessing."""
    r.exists(attack, attack.source == login.source, before=login, within="1h")
    r.emit("LoginAfterGuessing", source=login.source, user=login.user, method=login.method)
