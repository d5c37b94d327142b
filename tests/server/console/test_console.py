"""The console in Chromium, against a real `fyke serve`, used as an operator would use it."""

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from playwright.sync_api import expect

DEMO = Path(__file__).parents[3] / "examples" / "console"
MARKUP = '<img src="x" onerror="document.title = 1"><b>bold</b>'


@pytest.fixture
def demo(tmp_path):
    return Path(shutil.copytree(DEMO, tmp_path / "demo", ignore=shutil.ignore_patterns("*.jsonl")))


@pytest.fixture
def screening(serve, demo):
    files = demo / "screening.drl", demo / "alerts.drl"
    return lambda *options: serve(*files, "--runtime", "rete", *options)


def payment(second, card, amount, city="Oslo"):
    ts = datetime.fromtimestamp(1_700_000_000 + second, UTC).isoformat()
    return {"@type": "Payment", "ts": ts, "card": card, "amount": amount, "city": city}


def go(page, view):
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def rows(page, kind="Results"):
    return page.get_by_role("list", name=f"{kind}, newest first").get_by_role("listitem")


def retype(page, old, new):
    editor = page.get_by_label("Text of")
    expect(editor).to_have_value(re.compile(re.escape(old)))
    at = editor.input_value().index(old)
    editor.focus()
    editor.evaluate("(area, range) => area.setSelectionRange(...range)", [at, at + len(old)])
    page.keyboard.type(new)


def send_by_form(page, record):
    for name in ("ts", "card", "amount", "city"):
        page.get_by_label(name, exact=True).fill(str(record[name]))
    with page.expect_response("**/events*"):
        press(page, "Send")
    expect(page.get_by_text("Accepted 1 record")).to_be_visible()


def test_events_give_a_result_that_is_explained_and_an_edit_takes_effect(page, screening):
    server = screening("--store", "events.db")
    page.goto(server.url)
    expect(page.get_by_role("link", name="Consumer readers")).to_be_visible()
    go(page, "Feed")
    expect(page.get_by_text("No results yet")).to_be_visible()

    page.get_by_role("link", name="Send an event").click()
    for record in payment(0, "c1", 1.5), payment(10, "c1", 900), payment(11, "c1", 300):
        send_by_form(page, record)
    go(page, "Feed")
    expect(rows(page)).to_have_text([re.compile("Alert.*c1.*card testing.*900")])

    rows(page).get_by_role("link").click()
    expect(page.locator(".timeline li")).to_have_text(
        [re.compile(each) for each in (r"Payment.*1\.5.*\+0 s", r"Payment.*900.*\+10 s", "Alert")]
    )
    expect(page.locator(".tree .condition", has_text="amount > 500")).to_contain_text("900")
    page.locator(".timeline li").first.click()
    expect(page.locator(".tree :focus")).to_contain_text("$small")

    page.locator(".tree").get_by_role("link", name="screening.drl:3").click()
    retype(page, "amount > 500", "amout > 200")
    expect(page.locator(".findings")).to_contain_text(re.compile("amout.*line 6", re.S))
    expect(page.get_by_role("button", name="Apply")).to_be_disabled()
    retype(page, "amout", "amount")
    expect(page.get_by_text("No problems were found")).to_be_visible()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".changes li")).to_have_text([re.compile(r"\+Alert.*c1.*300")])
    expect(page.get_by_text("on 3 records from the event store")).to_be_visible()
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Rules changed: Card testing.")).to_be_visible()

    go(page, "Feed")
    server.post(payment(20, "c2", 1), payment(21, "c2", 250))
    expect(rows(page).first).to_contain_text(re.compile("c2.*card testing.*250"))
    # The payment at second 11 came before the edit, and the rule that was left alone recalls it.
    server.post(payment(40.5, "c1", 7, "Turin"))
    expect(rows(page).first).to_contain_text(re.compile("c1.*two cities"))


def test_the_feed_filters_and_pauses_and_shows_event_text_as_text(page, screening):
    server = screening()
    invalid = payment(2, "c1", MARKUP) | {"serial": 2**53 + 1}
    server.post(payment(0, MARKUP, 1), payment(1, MARKUP, 600), invalid)
    server.post(payment(3, "c2", 5), payment(4, "c2", 5, "Turin"))
    page.goto(f"{server.url}/console/#/feed")
    expect(rows(page)).to_contain_text(["two cities", MARKUP])
    page.get_by_label("Rule", exact=True).select_option("Two cities")
    expect(rows(page)).to_have_text([re.compile("c2")])
    page.get_by_label("Find text").fill("nowhere")
    page.get_by_role("link", name="Clear the filters").click()
    expect(rows(page)).to_have_count(2)

    page.keyboard.press("p")
    server.post(payment(5, "c3", 1), payment(6, "c3", 700))
    expect(page.get_by_role("button", name="Show 1 new")).to_be_visible()
    expect(rows(page)).to_have_count(2)
    press(page, "Resume")
    expect(rows(page)).to_have_count(3)

    injected = page.locator("main img, main b:text-is('bold')")
    expect(injected).to_have_count(0)
    rows(page).last.get_by_role("link").click()
    expect(page.locator(".tree")).to_contain_text(MARKUP)
    expect(injected).to_have_count(0)
    page.go_back()
    page.get_by_role("link", name="Rejects").click()
    rows(page, "Rejects").click()
    expect(page.locator("pre")).to_contain_text(json.dumps(MARKUP))
    expect(page.locator("pre")).to_contain_text(str(2**53 + 1))
    expect(injected).to_have_count(0)

    page.get_by_role("link", name="Results").click()
    expect(rows(page)).to_have_count(3)
    page.mouse.move(0, 0)
    server.post(*(payment(7, f"d{n}", amount) for n in range(400) for amount in (1, 501)))
    expect(rows(page).first).to_contain_text("d399")
    expect(rows(page).filter(has_text="more are not shown")).not_to_have_count(0)


def test_every_view_of_a_network_fits_a_phone_and_is_reached_by_keys(page, serve, demo):
    file = demo / "network.toml"
    file.write_text(file.read_text().replace('"-"', '"http"').replace('"1s"', '"0s"'))
    server = serve(file, "--runtime", "rete")
    records = [payment(0, "c1", 1), payment(1, "c1", 900), payment(2, "c1", 9, "Turin")]
    records += [payment(3, "c2", 1), payment(4, "c2", 480)]
    server.post(*records, producer="web")
    page.set_viewport_size({"width": 360, "height": 740})

    def fits():
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.goto(server.url)
    expect(page.locator(".node")).to_have_count(8)
    expect(page.locator(".edge")).to_have_count(7)
    expect(page.get_by_role("link", name="Events in")).to_contain_text("5 in all")
    expect(page.get_by_role("row", name="Card testing").get_by_role("cell").first).to_have_text("1")
    fits()
    page.get_by_role("link", name="Consumer card_desk").click()
    expect(page.locator(".part")).to_contain_text("actions.jsonl")

    page.keyboard.press("3")
    expect(page.get_by_role("row", name="amount")).to_contain_text("float")
    fits()
    page.keyboard.press("4")
    page.get_by_label("Rule", exact=True).select_option("Card testing")
    page.get_by_label("Only where").fill('card=""')
    with page.expect_request(re.compile(r"where\.card=$")):
        page.keyboard.press("Enter")
    page.get_by_label("Only where").fill("card=c2")
    page.keyboard.press("Enter")
    expect(page.locator(".misses > li").first).to_contain_text(re.compile("amount > 500.*480"))
    fits()
    go(page, "Rules")
    expect(page.get_by_label("Text of")).to_have_value(re.compile("Two cities"))
    fits()
    page.get_by_label("Rule set", exact=True).select_option("cases")
    page.get_by_role("link", name="alerts.drl").click()
    retype(page, "amount :", "total :")
    expect(page.locator(".findings")).to_contain_text("nothing fills Alert.total")
    page.get_by_role("heading", level=1).click()
    page.keyboard.press("2")
    expect(rows(page)).to_have_count(4)
    fits()
    rows(page).filter(has_text="BlockCard").first.get_by_role("link").press("Enter")
    # The causes lead back through the rule set before, to the payments.
    expect(page.locator(".timeline")).to_contain_text(re.compile("Payment.*Alert.*BlockCard"))
    fits()


def test_a_token_is_asked_for_and_its_role_decides_what_is_offered(page, screening, tmp_path):
    tokens = tmp_path / "tokens"
    tokens.write_text("wall reading role=read\ntill sending role=send\n")
    page.goto(screening("--tokens", tokens).url)

    def sign_in(token):
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")

    sign_in("mistyped")
    expect(page.get_by_role("alert")).to_contain_text("does not know this token")
    sign_in("reading")
    go(page, "Rules")
    expect(page.get_by_label("Text of")).not_to_be_editable()
    expect(page.get_by_role("button", name="Apply")).to_have_count(0)
    go(page, "Events")
    expect(page.get_by_text("Your token may not send events")).to_be_visible()

    press(page, "Sign out")
    sign_in("sending")
    page.get_by_label("Records").fill(json.dumps(payment(0, "c1", 1)))
    press(page, "Send")
    expect(page.get_by_text("Accepted 1 record")).to_be_visible()
    expect(page.get_by_role("navigation", name="Views")).to_be_hidden()


def test_a_draft_outlives_the_change_of_another_and_the_server(page, screening, tolerated):
    tolerated += ["net::ERR_", "503"]
    server = screening()
    page.goto(f"{server.url}/console/#/rules")
    retype(page, "500", "700")
    theirs = server.http.get("/rules").json()["files"][0]
    edit = {"name": theirs["name"], "text": theirs["text"].replace("500", "600")}
    server.http.put("/rules", json={"files": [edit]}).raise_for_status()
    expect(page.get_by_text("Somebody else has changed")).to_be_visible()
    expect(page.get_by_role("button", name="Apply")).to_be_disabled()
    press(page, "Keep my text")
    press(page, "Apply")
    expect(page.get_by_text("Applied.")).to_be_visible()
    assert "amount > 700" in server.http.get("/rules").json()["files"][0]["text"]

    press(page, "New file")
    page.get_by_label("Name").fill("extra.drl")
    page.keyboard.press("Enter")
    page.get_by_label("Text of extra.drl").fill("rule extra when Payment(amount > 700) then end")
    press(page, "Apply")
    expect(page.get_by_text("Rules added: extra.")).to_be_visible()

    retype(page, "700", "800")
    server.stop()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    expect(page.get_by_label("Text of")).to_have_value(re.compile("amount > 800"))
