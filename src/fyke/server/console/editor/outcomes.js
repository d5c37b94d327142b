// What a draft would change, and what applying it did.

import { h } from "../lib/dom.js";
import { count, plural, sentence } from "../lib/format.js";
import { notice } from "../parts/states.js";
import { fieldsOf, inlineFields, typeName, value } from "../parts/values.js";

const SIGNS = { added: "+", removed: "−", changed: "~" };
const KINDS = Object.keys(SIGNS);
const MOST_NAMES = 8;
const MOST_RULES = 50;

const differs = (counts) => KINDS.some((kind) => counts[kind] > 0);
const moved = (counts) => counts.old !== counts.new;
const fromTo = (counts) => `${count(counts.old)} → ${count(counts.new)}`;

export function changes(diff) {
  const touched = diff.rules.filter((rule) => differs(rule) || moved(rule.firings) || moved(rule.errors));
  const where = diff.basis === "store" ? "from the event store" : "of the recent past";
  const same = `${plural(diff.unchanged, "result")} would stay the same, on ${plural(diff.read, "record")} ${where}.`;
  return [
    h(
      ".padded.stack",
      { role: "status" },
      h("", h("p", differs(diff) ? tally(diff) : h("b", "No result would change.")), h("p.muted", same)),
      moved(diff.rejected) && notice("warning", `Rejected records: ${fromTo(diff.rejected)}.`),
      diff.notes.map((note) => h("small", sentence(note))),
    ),
    touched.length > 0 && h(".changes", { tabindex: 0, role: "group", "aria-label": "Changes by rule" }, touched.slice(0, MOST_RULES).map(ruleChanges)),
    touched.length > MOST_RULES && h("p.padded.muted", `And ${plural(touched.length - MOST_RULES, "more rule")}.`),
  ];
}

function tally(counts) {
  return h("span.links", KINDS.filter((kind) => counts[kind] > 0).map((kind) => h("b", { class: kind }, `${count(counts[kind])} ${kind}`)));
}

function ruleChanges(rule) {
  const example = (kind) => (one) => {
    const record = kind === "changed" ? one.after : one;
    const fields = kind === "changed" && one.fields.map((name) => h("", h("span.muted", `${name} `), value(one.before[name] ?? null, 60), " → ", value(record[name] ?? null, 60)));
    const sign = h("span", { class: kind, role: "img", "aria-label": kind }, SIGNS[kind]);
    return h("li", sign, h("", typeName(record["@type"]), " ", inlineFields(fieldsOf(record)), fields));
  };
  return [
    h("h3", rule.rule, tally(rule)),
    !differs(rule) && moved(rule.firings) && h("p", `Firings: ${fromTo(rule.firings)}`),
    moved(rule.errors) && h("p", { class: rule.errors.new > rule.errors.old && "removed" }, `Errors: ${fromTo(rule.errors)}. `, rule.errors.first),
    h("ul", KINDS.map((kind) => (rule.examples[kind] ?? []).map(example(kind)))),
  ];
}

export function appliedNotice(applied) {
  const names = (list) => list.slice(0, MOST_NAMES).join(", ") + (list.length > MOST_NAMES ? ` and ${count(list.length - MOST_NAMES)} more` : "");
  const lists = KINDS.filter((kind) => applied[kind].length).map((kind) => h("p", `Rules ${kind}: ${names(applied[kind])}.`));
  return notice(
    "good",
    h("b", "Applied."),
    lists,
    applied.kept.length > 0 && h("p", `${plural(applied.kept.length, "rule")} kept ${applied.kept.length === 1 ? "its" : "their"} state.`),
    !applied.lasting && h("p.muted", "This lasts until the server stops. Download the file to keep it."),
  );
}
