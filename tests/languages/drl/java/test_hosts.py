from dataclasses import dataclass, field
from enum import Enum
from types import SimpleNamespace

import pytest

from fyke.languages.drl.java import snapshot
from fyke.model.errors import EvaluationError
from tests.languages.drl.java.harness import holds, messages, printed, program_of, run, translate

HEAD = """
import com.acme.Status; import com.acme.Person; import function com.acme.Util.twice;
import static com.acme.Limits.MOST; import static java.lang.Math.*;
global java.util.List results; global Logger log; global Double rate; global Object unused;
"""


class Status(Enum):
    OPEN = 1
    SHUT = 2


@dataclass
class Member:
    first_name: str
    age: int
    status: Status = Status.OPEN
    tags: set[str] = field(default_factory=set)
    is_adult: bool = False

    def years_to(self, age):
        return age - self.age


def test_lists_what_is_left_to_the_host():
    program = program_of(HEAD)
    code = """results.add(twice(MOST) + abs(-1)); Tools.Inner.run(Status.OPEN, com.acme.Codes.A);
        insert(new Person("a", 1)); insert(new Person()); channels["out"].send(1);
        kcontext.getKieRuntime().startProcess("p");"""
    translate(program, code)
    assert messages(program) == []
    assert set(program.hosts.needed) == {
        *("results", "Util.twice", "Limits.MOST", "Tools.Inner.run"),
        *("Status.OPEN", "Codes.A", "Person", "channels.out", "KieRuntime.startProcess"),
    }
    program.hosts.bind({"com.acme.Status": Status, "twice": abs, "Codes": Status, "results": []})
    assert set(program.hosts.needed) - set(program.hosts.unbound()) == {
        *("Status.OPEN", "Util.twice", "results")
    }


def test_an_unbound_name_fails_by_name():
    with pytest.raises(EvaluationError, match=r"Status\.OPEN is not bound"):
        run("insert(Status.OPEN);", program_of(HEAD))


def test_globals_functions_and_channels_are_python_objects():
    results, lines, sent = [], [], []
    program = program_of(
        HEAD,
        results=results,
        log=SimpleNamespace(log_info=lines.append),
        rate=1,
        Util=SimpleNamespace(twice=lambda n: 2 * n),
        channels={"out": sent.append},
    )
    run('results.add(rate / 2); log.logInfo("x" + twice(2)); channels["out"].send(3);', program)
    assert (results, lines, sent) == ([0.5], ["x4"], [3])


def test_getters_setters_and_methods_find_snake_case():
    ann = Member("Ann", 30)
    code = """p.setFirstName("Bo"); p.setAdult(true); p.getTags().add("t");
        => p.getFirstName() + p.isAdult() + p.yearsTo(40)
        + p.getStatus() + p.getStatus().ordinal()"""
    assert printed(code, program_of(HEAD), {"Person p": ann}) == "Botrue10OPEN0"
    assert ann == Member("Bo", 30, tags={"t"}, is_adult=True)


def test_a_field_that_the_object_lacks_is_an_error():
    for code in ("p.getNmae();", "p.setNmae(1);", "p.fly();"):
        with pytest.raises(EvaluationError, match="Member has no"):
            run(code, program_of(HEAD), {"Person p": Member("Ann", 30)})


def test_an_enum_equals_its_name_in_a_record():
    program = program_of(HEAD, Status=Status)
    assert holds(program, "Person", "status == Status.OPEN", {"status": "OPEN"})
    assert holds(program, "Person", 'status == "OPEN" && status < Status.SHUT', Member("A", 1))


def test_a_bound_class_is_what_records_and_new_make():
    program = program_of(HEAD, Person=Member)
    built = program.classes["Person"].build({"firstName": "A", "status": "SHUT", "tags": ["t"]})
    assert built == Member("A", 0, Status.SHUT, {"t"})
    made = [each for _, each in run('insert(new Person()); insert(new Person("B", 2));', program)]
    assert made == [Member(None, 0), Member("B", 2)]
    assert program.classes.lineage(built) == ("Person",)
    assert snapshot(built)["status"] == "SHUT"
