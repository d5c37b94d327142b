"""Lists the public surface, a promise to a line. `python -m tests.surface.listing` pins it anew."""

import argparse
import inspect
import tomllib
import typing
from pathlib import Path

import fyke
import fyke.rdf
import fyke.spark
import fyke.testing
from fyke.cli.parser import commands_of, whole_parser
from fyke.server.app import routes
from fyke.session.networks.keys import keys_of
from fyke.session.options import Options, Settings
from fyke.testing.files import _readers
from tests.surface.answers import answers, keys_in

PINNED = Path(__file__).with_name("pinned.txt")
MODULES = (fyke, fyke.rdf, fyke.spark, fyke.testing)
MADE_BY_USERS = (
    *(fyke.RuleSet, fyke.Change, fyke.Reject, fyke.Delivery, fyke.rdf.Session),
    *(fyke.testing.Scenario, fyke.testing.Coverage),
)
PROTOCOLS = ("__bool__", "__enter__", "__iter__", "__len__")


def surface():
    return sorted({*python(), *command_line(whole_parser()), *http(), *files(), *json_keys()})


def exports():
    return {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}


def python():
    """The exports, and the classes that their public attributes lead to."""
    unlisted, seen = list(exports().items()), set(exports().values())
    for name, item in unlisted:
        if not inspect.isclass(item):
            yield f"{name}{parameters(item)}"
            continue
        yield f"{name}{parameters(item) if item in MADE_BY_USERS else ''}"
        yield from (f"{name} is a {e.__name__}" for e in item.__mro__[1:] if e in seen)
        yield from [f"{name} is a tuple"] * issubclass(item, tuple)
        for attribute, member in members(item).items():
            yield f"{name}.{attribute}{parameters(member) if inspect.isfunction(member) else ''}"
            for found in set(classes_in(member)) - seen:
                seen.add(found)
                unlisted.append((f"<{found.__name__}>", found))
    for name in Settings.__annotations__:
        yield f"**settings {name}={getattr(Options(), name)!r}"


def members(kind):
    """Methods and properties, and for each declared attribute its type."""
    ours = [each for each in reversed(kind.__mro__) if each.__module__.startswith("fyke")]
    found = {name: member for each in ours for name, member in vars(each).items()}
    found |= {name: hint for each in ours for name, hint in typing.get_type_hints(each).items()}
    return {name: each for name, each in found.items() if name[0] != "_" or name in PROTOCOLS}


def classes_in(hint):
    if inspect.isclass(hint) and hint.__module__.startswith("fyke"):
        yield hint
    for each in typing.get_args(hint):
        yield from classes_in(each)


def parameters(function):
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty, default=shown(each.default))
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def shown(default):
    return ... if type(default) is object else default


def command_line(parser):
    yield parser.prog
    for action in parser._actions:
        if isinstance(action, argparse._HelpAction):
            continue
        if not action.option_strings and not isinstance(action, argparse._SubParsersAction):
            yield f"{parser.prog} {action.metavar}{action.nargs or ''}"
        for flag in action.option_strings:
            yield f"{parser.prog} {flag}{arity(action)}"
            yield from (f"{parser.prog} {flag} {choice}" for choice in action.choices or ())
            if action.default is not False and action.default not in (None, []):
                yield f"{parser.prog} {flag} is {action.default} by default"
    for command in commands_of(parser).values():
        yield from command_line(command)


def arity(action):
    values = {0: "", None: " VALUE", "+": " VALUE..."}[action.nargs]
    is_repeated = isinstance(action, argparse._AppendAction)
    return values + ", repeated" * is_repeated + ", required" * action.required


def http():
    described = routes().openapi()
    for path, methods in described["paths"].items():
        for method, route in methods.items():
            yield f"{method.upper()} {path}"
            for each in route.get("parameters", ()):
                yield f"{method.upper()} {path} {each['in']} {each['name']}{terms(each)}"
    for name, schema in described["components"]["schemas"].items():
        yield from (f"json {name}.{key}" for key in schema.get("properties", ()))


def terms(parameter):
    schema = parameter["schema"]
    choices = [e for own in (schema, *schema.get("anyOf", ())) for e in own.get("enum", ())]
    default = f" is {schema['default']!r} by default" if "default" in schema else ""
    return f" ({'|'.join(choices)})" * bool(choices) + default


def files():
    for section, keys in keys_of("").items():
        yield from (f"network file {section}.{key}" for key in keys)
    yield from (f"test file {key}" for key in _readers(""))
    project = tomllib.loads(PINNED.parents[2].joinpath("pyproject.toml").read_text())["project"]
    yield from (f"extra {name}" for name in project["optional-dependencies"] if name != "dev")


def json_keys():
    for command, answer in answers().items():
        keys = keys_in(answer.to_dict()) if hasattr(answer, "to_dict") else ()
        yield from (f"json of {command}: {key}" for key in keys)


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in surface()))
