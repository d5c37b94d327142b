// The types of event and fact: their fields, the rules that read and make them, and a form to send one.

import { h, refresh } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { arrowKeys, badge, pageHead, properties, searchBox } from "../parts/controls.js";
import { empty } from "../parts/states.js";
import { typeName } from "../parts/values.js";
import { sender } from "./sender.js";

const MOST_TYPES = 200;
const MOST_RULES = 12;

export function eventsView(app) {
  const form = sender(app);
  if (!app.may("read")) {
    return { element: h(".view", pageHead("Events", "Your token may send events, but not read anything."), form.element), show: () => form.offer() };
  }
  const search = searchBox("Filter types", () => update(app.network));
  const choices = arrowKeys(h("nav.choices", { "aria-label": "Types" }), "a");
  const about = h("section.card");
  let wanted;

  function update(network) {
    const types = typesOf(network);
    const chosen = types.find(({ name }) => name === wanted) ?? (wanted ? null : types[0]);
    const text = search.box.value.trim().toLowerCase();
    const found = types.filter(({ name }) => name.toLowerCase().includes(text));
    const group = (title, derived) => {
      const members = found.slice(0, MOST_TYPES).filter((type) => type.derived === derived);
      const link = ({ name }) => h("a", { href: address("events", { type: name }), "aria-current": name === chosen?.name && "true" }, typeName(name));
      return members.length > 0 && [h("h2", title), members.map(link)];
    };
    const rest = found.length > MOST_TYPES ? `${count(found.length - MOST_TYPES)} more; filter to find them` : !found.length && "No type matches";
    refresh(choices, group("Sent in", false), group("Made by rules", true), rest && h("h2", rest));
    refresh(about, chosen ? describe(chosen) : empty("search", wanted ? `No rule knows the type ${wanted}` : "The rules name no types", "Records of a type that no rule reads are skipped."));
    form.offer(chosen, network);
  }

  const side = h("section.card", h("header.filtering", search.element), choices);
  return {
    element: h(".view", pageHead("Events", "The types that the rules read and make."), h(".split", side, h(".halves", about, form.element))),
    show: (params) => (wanted = params.type),
    update,
  };
}

/** Each type once, with what all rule sets know of it. Those that are sent in come first. */
function typesOf({ ruleSets }) {
  const types = new Map();
  for (const { name: rule_set, types: own, rules } of ruleSets) {
    for (const type of own) {
      const known = types.get(type.name);
      if (!known) types.set(type.name, { ...type, readers: [], makers: [] });
      else Object.assign(known, { derived: known.derived || type.derived, added: known.added + type.added, withdrawn: known.withdrawn + type.withdrawn });
    }
    for (const rule of rules) {
      for (const name of rule.reads) types.get(name)?.readers.push({ ...rule, rule_set });
      for (const name of rule.emits) types.get(name)?.makers.push({ ...rule, rule_set });
    }
  }
  return [...types.values()].sort((a, b) => a.derived - b.derived || b.readers.length - a.readers.length);
}

function describe(type) {
  const roles = (name) => [name === type.time && "time", name === type.end && "end", name === type.id && "id", type.key.includes(name) && "key"];
  const row = ({ name, type: held, optional }) =>
    h("tr", h("th", { scope: "row" }, name), h("td", h("code", held)), h("td", roles(name).map((role) => role && [badge(role, "info"), " "]), optional && badge("optional")));
  const results = [h("a", { href: address("feed", { type: type.name }) }, plural(type.added, "result")), type.withdrawn > 0 && `, ${count(type.withdrawn)} withdrawn`];
  const time = type.time ? `${type.time}${type.unit ? `; a number counts ${type.unit}` : ""}` : "@time, or @start and @end";
  return [
    h("header", h("h2", typeName(type.name), badge(type.kind))),
    type.fields.length > 0 && h(".scroll.ruled", h("table", h("thead", h("tr", ["Field", "Type", "Role"].map((title) => h("th", { scope: "col" }, title)))), h("tbody", type.fields.map(row)))),
    h(
      ".padded",
      properties([
        ["Fields", type.open ? "Any that a record comes with" : !type.fields.length && "None"],
        ["Time", type.kind === "event" && time],
        ["Read by", ruleLinks(type.readers) || "No rule"],
        ["Made by", ruleLinks(type.makers)],
        ["So far", type.derived && results],
      ]),
    ),
  ];
}

function ruleLinks(rules) {
  const link = ({ name, rule_set, file, line }) => h("a", { href: address("rules", { rule_set, file, line }) }, name);
  const more = rules.length > MOST_RULES && h("span.muted", `and ${count(rules.length - MOST_RULES)} more`);
  return rules.length > 0 && h("span.links", rules.slice(0, MOST_RULES).map(link), more);
}
