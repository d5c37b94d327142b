// Results and rejects as they come, with filters that the server applies.

import { fill, h, mark, refresh, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { address, note } from "../lib/routes.js";
import { debounce } from "../lib/timing.js";
import { button, offer, pageHead, searchBox } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { empty, failure, loading } from "../parts/states.js";
import { follower } from "./follow.js";
import { list } from "./list.js";
import { rejectRow, resultRow } from "./rows.js";

const REASONS = ["invalid", "unauthorized", "late", "future", "unknown_id", "rule_error"];
const KINDS = {
  results: { filters: ["rule_set", "type", "rule", "contains"], row: resultRow, heads: ["Time (UTC)", "Type", "Fields", "Rule"] },
  rejects: { filters: ["rule_set", "reason", "contains"], row: rejectRow, heads: ["Reason", "Problem", "Source"] },
};

export function feedView(app) {
  let [kind, filters, paused, start, stop] = [null, {}, false, null, () => {}];
  const rows = list();
  const typed = debounce(refilter, 250);
  const search = searchBox("Find text", typed);
  const choice = (label) => h("select", { "aria-label": label, onchange: refilter });
  const controls = { rule_set: choice("Rule set"), type: choice("Type"), rule: choice("Rule"), reason: choice("Reason"), contains: search.box };
  const tabs = { results: h("a", { href: address("feed") }, "Results"), rejects: h("a", { href: address("feed", { show: "rejects" }) }, "Rejects") };
  const pause = button(null, () => setPaused(!paused), { "aria-keyshortcuts": "p" });
  const news = button(null, showNews, { class: "quiet", hidden: true });
  const [about, heads, state] = [h("span"), h(".feed-head", { "aria-hidden": "true" }), h("")];
  const { rule_set, type, rule, reason } = controls;
  const bar = h("header", h(".segments", Object.values(tabs)), h(".filters", rule_set, type, rule, reason, search.element));
  const card = h("section.card.feed", bar, heads, rows.element, state);

  function setPaused(now) {
    paused = now;
    fill(pause, icon(paused ? "play" : "pause"), paused ? "Resume" : "Pause");
    if (paused) draw();
    else showNews();
  }

  function showNews() {
    rows.release();
    draw(true);
  }

  function draw(now = false) {
    if (now || !(paused || (!rows.isEmpty() && rows.isInUse()))) rows.flush(KINDS[kind].row);
    news.hidden = !rows.waiting();
    setText(news, `Show ${count(rows.waiting())} new`);
    heads.hidden = rows.element.hidden = rows.isEmpty();
    state.hidden = !rows.isEmpty();
  }

  function follow(wantedKind, params) {
    const wanted = Object.fromEntries(KINDS[wantedKind].filters.map((name) => [name, params[name] ?? ""]));
    stop();
    if (wantedKind !== kind || JSON.stringify(wanted) !== JSON.stringify(filters)) {
      [kind, filters] = [wantedKind, wanted];
      const onrecords = (batch) => {
        rows.add(batch);
        refresh(state, nothing());
        draw(batch.first);
      };
      const onfailure = (error) => refresh(state, failure(`The ${kind} could not be read`, error));
      start = follower(kind, filters, { onrecords, onfailure, onrestart: rows.clear });
      rows.clear();
      fill(state, loading(`Reading ${kind}…`));
      fill(heads, KINDS[kind].heads.map((title) => h("span", title)));
      card.classList.toggle("rejects", kind === "rejects");
      rows.element.setAttribute("aria-label", `${tabs[kind].textContent}, newest first`);
      setText(about, kind === "results" ? "Newest first. Open a result to see why it happened." : "Records that were refused, and errors that rules raised.");
      for (const [name, tab] of Object.entries(tabs)) mark(tab, "aria-current", name === kind && "true");
      draw();
    }
    stop = start();
  }

  const here = () => ({ show: kind === "rejects" ? kind : null, ...filters });

  function refilter() {
    follow(kind, Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value])));
    note("feed", here());
    update(app.network);
  }

  function nothing() {
    if (Object.values(filters).some(Boolean)) {
      return empty("search", `No ${kind} match`, "Any that come will appear here.", h("a", { href: tabs[kind].hash }, "Clear the filters"));
    }
    if (kind === "rejects") return empty("check", "Nothing has been rejected", "Records that are invalid, late or not allowed will appear here.");
    const send = app.may("send") && [h("a", { href: address("events") }, "Send an event"), ", or "];
    return empty("feed", "No results yet", "They appear here as rules fire.", [send, h("a", { href: address("why-not") }, send ? "ask why a rule has not fired" : "Ask why a rule has not fired"), "."]);
  }

  function update({ ruleSets }) {
    const within = ruleSets.filter(({ name }) => !filters.rule_set || name === filters.rule_set);
    const rules = within.flatMap((ruleSet) => ruleSet.rules);
    offer(rule_set, ruleSets.map(({ name }) => name), filters.rule_set, "All rule sets");
    offer(type, rules.flatMap(({ emits }) => emits).sort(), filters.type, "All types");
    offer(rule, rules.map(({ name }) => name), filters.rule, "All rules");
    offer(reason, REASONS, filters.reason, "All reasons");
    for (const [name, control] of Object.entries(controls)) control.hidden = !(name in filters);
    rule_set.hidden = ruleSets.length < 2;
  }

  return {
    element: h(".view", pageHead("Feed", about, news, pause), card),
    show(params) {
      follow(params.show === "rejects" ? "rejects" : "results", params);
      search.box.value = filters.contains;
      if (!pause.firstChild) setPaused(false);
    },
    hide() {
      typed.cancel();
      stop();
    },
    update,
  };
}
