// The chosen part: its properties and counts, what it is joined to, and a rule set's rules.

import { h, refresh } from "../lib/dom.js";
import { baseName, count, dateTime, label, plural, rate, valueText } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { badge, properties, searchBox } from "../parts/controls.js";
import { table } from "../parts/table.js";
import { typeLinks } from "../parts/values.js";

const COLUMNS = [
  {
    title: "Rule",
    order: (rule) => rule.name,
    cell: ({ name, file, line, rule_set, runtime }) =>
      h("a", { href: address("rules", { rule_set, file, line }), title: `${baseName(file)}:${line}, on the ${runtime} runtime` }, name),
  },
  { title: "Reads", class: "wide-only", cell: (rule) => typeLinks(rule.reads) },
  { title: "Makes", class: "wide-only", cell: (rule) => typeLinks(rule.emits) },
  { title: "Rate", class: "figure wide-only", order: (rule) => rule.rate ?? 0, cell: (rule) => rate(rule.rate) },
  { title: "Firings", class: "figure", order: (rule) => rule.firings ?? 0, cell: (rule) => count(rule.firings) },
  { title: "State", class: "figure", order: (rule) => rule.state ?? 0, cell: (rule) => count(rule.state) },
  {
    title: h("span.unseen", "Look further"),
    class: "row-links",
    cell: ({ name: rule, rule_set }) => [
      h("a", { href: address("feed", { rule_set, rule }), "aria-label": `Results of ${rule}` }, "Results"),
      h("a", { href: address("why-not", { rule_set, rule }), "aria-label": `Why not ${rule}` }, "Why not"),
    ],
  },
];

export function details() {
  const about = h("section.card");
  const rules = table(COLUMNS, "No rule matches.");
  const search = searchBox("Filter by rule or type", () => list(true));
  const listing = h("section.card.rule-table", h("header", h("h2", "Rules"), search.element), rules.elements);
  let shown;

  function list(fromTheTop) {
    const wanted = search.box.value.trim().toLowerCase();
    const matches = (rule) => [rule.name, ...rule.reads, ...rule.emits].some((name) => name.toLowerCase().includes(wanted));
    rules.update(shown.rules.filter(matches).map((rule) => ({ ...rule, rule_set: shown.name })), fromTheTop);
  }

  return {
    element: h(".part", about, listing),
    update(network, part) {
      const another = shown?.id !== part.id;
      if (another) search.box.value = "";
      shown = part;
      listing.hidden = part.kind !== "rule_set";
      list(another);
      refresh(
        about,
        h("header", h("h2", part.name, badge(label(part.kind)))),
        h(".padded.stack", part.properties.description && h("p", part.properties.description), properties([...countsOf(part), ...neighboursOf(network, part), ...settingsOf(part)])),
      );
    },
  };
}

function countsOf(part) {
  const total = (n, perSecond) => n !== null && [count(n), h("span.muted", ` · ${rate(perSecond)}`)];
  const byName = (counts, link) =>
    Object.keys(counts).length > 0 &&
    h("span.links", Object.entries(counts).map(([name, n]) => h("a", { href: link(name) }, `${count(n)} ${name}`)));
  const reasons = byName(part.rejected ?? {}, (reason) => address("feed", { show: "rejects", rule_set: part.kind === "rule_set" ? part.name : null, reason }));
  return [
    ["Received", total(part.received, part.rate)],
    ["Sent", total(part.sent, part.outRate)],
    ["Rejected", reasons || (part.rejected !== null && count(0))],
    ["Read by no rule", byName(part.skipped, (type) => address("events", { type }))],
    ["State", part.state !== null && count(part.state)],
    ["Held for order", part.held !== null && count(part.held)],
    ["Pending", part.pending !== null && plural(part.pending, "timer")],
    ["Clock", part.clock && dateTime(part.clock.replace(/\.\d+/, ""))],
    ["Runtime", !("runtime" in part.properties) && part.runtime],
  ];
}

function neighboursOf({ parts, edges }, part) {
  const links = (near, far) => {
    const found = edges.filter((edge) => edge[near] === part.id).map((edge) => {
      const only = edge.types.length > 0 && h("span.muted", ` (${edge.types.join(", ")})`);
      return h("span", h("a", { href: address("network", { part: edge[far] }) }, parts.find(({ id }) => id === edge[far]).name), only);
    });
    return found.length > 0 && h("span.links", found);
  };
  return [["From", links("to", "from")], ["To", links("from", "to")]];
}

function settingsOf(part) {
  const text = (value) => (Array.isArray(value) ? value.map(text).join(", ") : value === null ? "" : valueText(value));
  return Object.entries(part.properties).filter(([name]) => name !== "description").map(([name, value]) => [label(name), text(value)]);
}
