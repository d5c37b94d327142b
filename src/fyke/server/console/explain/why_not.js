// Why a rule has not fired: the matches that came nearest, and what stopped each.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, label, plural, sentence } from "../lib/format.js";
import { address, go } from "../lib/routes.js";
import { newest } from "../lib/timing.js";
import { badge, card, field, input, offer, pageHead } from "../parts/controls.js";
import { empty, load, notice } from "../parts/states.js";
import { fact, failedCondition } from "./evidence.js";

const PAIR = /([^\s=,]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s,]+)/g;

export function whyNotView(app) {
  const rule = h("select", { required: true });
  const ruleSet = h("select", { onchange: () => update(app.network) });
  const where = input({ placeholder: "field=value", "aria-keyshortcuts": "/" });
  const ruleSetField = field("Rule set", ruleSet);
  const ask = h("button.primary", "Ask");
  const form = h("form.card.padded.question", { onsubmit }, ruleSetField, field("Rule", rule), field("Only where", where, "optional"), ask);
  const answer = h(".stack");
  const signals = newest();

  function onsubmit(event) {
    event.preventDefault();
    const params = { rule_set: ruleSet.value, rule: rule.value, where: where.value.trim() };
    if (location.hash === address("why-not", params)) show(params);
    else go("why-not", params);
  }

  function update({ ruleSets }, wanted = { rule_set: ruleSet.value, rule: rule.value }) {
    const has = (part) => part?.rules.some(({ name }) => name === wanted.rule);
    const part = ruleSets.find(({ name }) => name === wanted.rule_set) ?? ruleSets.find(has) ?? ruleSets[0];
    ruleSetField.hidden = ruleSets.length < 2;
    offer(ruleSet, ruleSets.map(({ name }) => name), part.name);
    offer(rule, part.rules.map(({ name }) => name), has(part) ? wanted.rule : part.rules[0]?.name);
  }

  function show(params) {
    const signal = signals();
    update(app.network, params);
    where.value = params.where ?? "";
    if (!params.rule) {
      const how = "Choose a rule to see the matches that came nearest, and the condition that stopped each. Narrow it with a field’s value, such as card=c7.";
      fill(answer, h(".card", empty("why", "Expected a result that never came?", how)));
      return;
    }
    load(answer, { waiting: "Replaying the past…", failed: "There is no answer", signal }, async () => {
      const query = [["rule_set", params.rule_set || null], ...pairsIn(where.value)];
      return verdict(await get(`why-not/${encodeURIComponent(params.rule)}`, { query, signal }), params.rule_set);
    });
  }

  return {
    element: h(".view", pageHead("Why not", "What kept a rule from firing on recent events."), form, answer),
    show,
    hide: signals,
    update,
  };
}

function pairsIn(text) {
  const stray = text.replace(PAIR, "").replaceAll(",", "").trim();
  if (stray) throw new Error(`“${stray}” is not field=value. Put a value that has spaces in double quotes.`);
  return [...text.matchAll(PAIR)].map(([, name, value]) => [`where.${name}`, value.replace(/^"(.*)"$/s, "$1").replace(/\\(["\\])/g, "$1")]);
}

function verdict({ rule, firings, note, results = [], misses = [] }, rule_set) {
  const all = h("a", { href: address("feed", { rule_set, rule }) }, "All its results");
  const result = (one) => h("li", one.id ? h("a", { href: address("why", { id: one.id, rule_set }) }, fact(one)) : fact(one));
  return [
    h("", { role: "status" }, firings > 0 ? notice("good", h("b", rule), ` did fire ${firings === 1 ? "once" : plural(firings, "time")}. `, all) : notice("warning", h("b", rule), " did not fire.")),
    misses.length > 0
      ? card("Nearest misses", h("ol.misses", misses.map(miss)))
      : h(".card", empty("check", "No near misses", "Nothing else in the recent past came close to matching.")),
    results.length > 0 && card("Newest firings", h("ol.firings", results.map(result))),
    note && notice("info", sentence(note)),
  ];
}

function miss(one) {
  const { facts = [], also = [], because = [], similar } = one;
  return h(
    "li",
    [one, ...also].map(blame),
    facts.map(fact),
    because.length > 0 && h("ol.misses", because.map(miss)),
    similar > 0 && h("small", `${count(similar)} more failed here too.`),
  );
}

function blame({ kind, text, rule, condition }) {
  return [h("p", badge(label(kind), "warning"), " ", rule && h("b", `${rule}: `), text), condition && failedCondition(condition)];
}
