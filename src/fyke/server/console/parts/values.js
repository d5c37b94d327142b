// A record's fields, on one line or in full.

import { h } from "../lib/dom.js";
import { valueText } from "../lib/format.js";
import { isNumber } from "../lib/json.js";
import { address } from "../lib/routes.js";

const MOST_FIELDS = 12;
const LONGEST_VALUE = 120;

export function value(data, limit) {
  const kind = isNumber(data) ? "number" : data === null ? "null" : typeof data;
  return h("bdi.value", { class: kind }, valueText(data, limit));
}

export function fieldsOf(record) {
  return Object.fromEntries(Object.entries(record).filter(([name]) => !name.startsWith("@")));
}

export function inlineFields(data) {
  const entries = Object.entries(data ?? {});
  const pairs = entries.slice(0, MOST_FIELDS).map(([name, held]) => [
    h("span.pair", h("span.name", valueText(name, LONGEST_VALUE)), " ", value(held, LONGEST_VALUE)),
    " ",
  ]);
  const more = entries.length - MOST_FIELDS;
  return h("span.fields", pairs, more > 0 && h("span.muted", `and ${more} more`));
}

export function allFields(data) {
  const pairs = Object.entries(data ?? {});
  return h("dl.record", pairs.map(([name, held]) => h("", h("dt", valueText(name)), h("dd", value(held)))));
}

const HUES = [178, 215, 262, 322, 24, 140, 45, 195, 290];

/** A type's name, after a dot whose colour is the same in every view. */
export function typeName(name) {
  return h("span.type", { style: hue(name) }, name);
}

export function typeLinks(names) {
  return h("span.links", names.map((type) => h("a", { href: address("events", { type }) }, typeName(type))));
}

export function hue(name) {
  const hash = [...String(name)].reduce((n, c) => (n * 33 + c.codePointAt(0)) % 65_521, 7);
  return { "--hue": String(HUES[hash % HUES.length]) };
}
