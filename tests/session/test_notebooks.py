from dataclasses import dataclass

import lxml.html

import fyke

rules = fyke.RuleSet()


@rules.event(time="ts")
@dataclass
class Note:
    ts: int
    text: str


@rules.rule
def echo(r: fyke.Rule, note: Note):
    r.emit("Echo", text=note.text)


def shown(*notes):
    return lxml.html.fromstring(rules.run({"Note": list(notes)})._repr_html_())


def test_results_are_a_table_of_the_first_rows_and_one_of_the_rejects():
    page = shown(*(Note(n, f"n{n}") for n in range(25)), {"ts": "soon", "text": ""})
    titles = [each.text_content() for each in page.iter("p")]
    assert titles == ["Echo: 25 results, of which the first 10", "1 reject"]
    results, rejects = page.iter("table")
    assert results.xpath("tbody/tr/td[1]/text()") == [f"n{n}" for n in range(10)]
    assert rejects.xpath("tbody/tr/td[1]/text()") == ["invalid"]


def test_text_stays_text():
    text = "<img src=x onerror=alert(1)> $1 & $2"
    page = shown(Note(1, text))
    assert page.xpath("//td")[0].text_content() == text and not page.xpath("//img")


def test_no_results_say_so():
    assert shown().text_content() == "no results"


def test_reports_show_their_text():
    reports = [rules.check(), rules.plan(), rules.verify(depth=2, samples=1)]
    reports.append(fyke.diff(rules, rules, {"Note": [Note(1, "a")]}))
    assert list(map(repr, reports)) == list(map(str, reports))
    assert repr(rules) == "<fyke.RuleSet: 1 rule, 1 type>"
