"""Reads the rule sets in cases/. README.md there describes their form."""

import ast
import re
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.drools.jobs import Job, Record

FOLDER = Path(__file__).parent / "cases"
DECLARATION = re.compile(
    r"declare (?:enum )?(\w+)(?: extends (\w+))?(.*?)\bend\b", flags=re.DOTALL | re.ASCII
)
STOCK = {found[1]: found[0] for found in DECLARATION.finditer((FOLDER / "types.drl").read_text())}
LIBRARY = {
    "java.util": "List ArrayList Set HashSet Map HashMap Arrays Collections Date",
    "java.math": "BigDecimal RoundingMode",
    "java.time": "LocalDate",
}


@dataclass(frozen=True)
class Case:
    name: str
    job: Job
    raises: bool = False
    known: str | None = None
    differs: str | None = None
    drools: list[str] | None = None
    fyke: list[str] | None = None


def case(name, rules, facts="", steps="", java=None, bind="", globals=None, jumps=False, **rest):
    text = _whole_file(rules, f"{facts} {steps}")
    script = _Script(text)
    packets = [[script.record(call) for call in _expressions(facts)]]
    for step in _expressions(steps):
        calls = step.elts if isinstance(step, ast.List) else [step]
        packets.append([script.record(call) for call in calls])
    host = {}
    exec(bind, {"__name__": "host"}, host)
    return Case(name, Job(text, packets, java or {}, host, globals or {}, jumps), **rest)


def _whole_file(rules: str, script: str) -> str:
    """Adds the package, and the imports and stock types that the case mentions."""
    own = re.findall(r"(?:declare (?:enum )?|import [\w.]*\.)(\w+)", rules)
    words = set(re.findall(r"\w+", f"{rules} {script}")).difference(own)
    types = []
    for name, declaration in reversed(STOCK.items()):  # A type follows those that it uses.
        if name in words:
            types.insert(0, declaration)
            words.update(re.findall(r"\w+", declaration))
    imports = [
        f"import {package}.{name};"
        for package, names in LIBRARY.items()
        for name in names.split()
        if name in words
    ]
    rules = re.sub(r"\bsay\(", "System.out.println(", rules)
    head = re.match(r"(?:(?:import|dialect) .*\n)*", rules)[0]
    return "\n".join(["package cases;", *imports, head, *types, rules.removeprefix(head)])


def _expressions(script: str) -> list[ast.expr]:
    return [statement.value for statement in ast.parse(script).body]


class _Script:
    def __init__(self, rules: str) -> None:
        self._counts = Counter()
        self._fields = {}
        for name, parent, body in DECLARATION.findall(rules):
            own = re.findall(r"(\w+) : ", body)
            self._fields[name] = self._fields.get(parent, []) + own

    def record(self, call: ast.Call) -> Record:
        match call.func.id, call.args:
            case "drop", [fact]:
                return {"@op": "-", "@id": fact.id}
            case "clock", [time]:
                return {"@op": "clock", "@time": self._value(time)}
            case "ask", [name, columns]:
                return {
                    "@op": "query",
                    "name": name.value,
                    "columns": columns.value.split(),
                    "arguments": {each.arg: self._value(each.value) for each in call.keywords},
                }
        kind = call.func.id
        self._counts[kind] += 1
        return {"@type": kind, "@id": f"{kind}{self._counts[kind]}", **self._value(call)}

    def _value(self, node: ast.expr):
        if not isinstance(node, ast.Call):
            return ast.literal_eval(node)
        names = self._fields.get(node.func.id, [])[: len(node.args)]
        given = [*zip(names, node.args, strict=True), *((k.arg, k.value) for k in node.keywords)]
        return {re.sub("^_", "@", name): self._value(value) for name, value in given}


WRITTEN = [
    case(f"{path.stem}/{name}", **table)
    for path in sorted(FOLDER.glob("*.toml"))
    for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items()
]
