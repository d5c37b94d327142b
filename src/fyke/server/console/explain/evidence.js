// A fact, a condition with its values, and a place in a rule file: what explanations are made of.

import { h } from "../lib/dom.js";
import { baseName, briefTime, dateTime } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { badge } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { inlineFields, typeName } from "../parts/values.js";

/** A reason that is no fact, such as a window or an absence, is told by its text. */
export function fact({ kind, text, variable, type, id, end, data, source }) {
  const name = variable && h("code.variable", variable);
  if (!["result", "fact"].includes(kind) || !type) return h("span.fact", name, badge(kind.replaceAll("_", " ")), h("span", text));
  const from = source && `${baseName(source.name)}${source.position === undefined ? "" : `:${source.position}`}`;
  return h(
    "span.fact",
    name,
    typeName(type),
    inlineFields(data),
    h("small", { title: [end && dateTime(end), id && `id ${id}`].filter(Boolean).join("\n") }, [end && briefTime(end), from].filter(Boolean).join(" · ")),
  );
}

export function placeLink({ rule_set, file, line }) {
  return h("a.place", { href: address("rules", { rule_set, file, line }) }, `${baseName(file)}${line ? `:${line}` : ""}`);
}

function tested(symbol, word, held) {
  return h(
    ".condition",
    { class: word },
    icon(symbol),
    h("span.unseen", word),
    h("", h("code", held.text), Object.keys(held.values ?? {}).length > 0 && inlineFields(held.values)),
    held.file && placeLink(held),
  );
}

export const condition = (held) => tested("check", "held", held);
export const failedCondition = (held) => tested("close", "failed", held);
