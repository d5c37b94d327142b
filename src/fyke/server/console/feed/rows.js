// One row of the feed: a result, a reject, or a gap.

import { h } from "../lib/dom.js";
import { baseName, briefTime, count, dateTime, valueText } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { badge, properties } from "../parts/controls.js";
import { fieldsOf, inlineFields, typeName } from "../parts/values.js";

export function resultRow(record) {
  const { "@id": id, "@end": end, "@rule": rule, "@rule_set": rule_set } = record;
  const time = end ? briefTime(end) : "–";
  const withdrawn = record["@op"] === "-";
  return h(
    "li",
    h(
      "a.entry",
      { href: address("why", { id, rule_set }), class: withdrawn && "withdrawn" },
      h("time", { datetime: end, title: end && dateTime(end), class: time.includes(" ") && "dated" }, time),
      h("span", typeName(record["@type"])),
      h("span", withdrawn && badge("withdrawn", "warning"), inlineFields(fieldsOf(record))),
      h("span", { title: `${rule}, in ${rule_set}` }, rule),
    ),
  );
}

export function rejectRow(reject) {
  const { reason, message, source, position, record } = reject;
  const open = () => {
    const text = typeof record === "string" ? record : JSON.stringify(record, null, 2);
    const facts = properties([["Problem", message], ["Source", source], ["Position", String(position)], ["Rule set", reject["@rule_set"]]]);
    if (details.children.length === 1) details.append(h(".padded.stack", facts, h("pre.block", { tabindex: 0 }, text)));
  };
  const details = h(
    "details",
    { ontoggle: open },
    h(
      "summary.entry",
      h("span", badge(reason, reason === "rule_error" ? "error" : "warning")),
      h("span", valueText(message, 300)),
      h("span", `${baseName(source)}:${position}`),
    ),
  );
  return h("li", details);
}

export function gapRow({ passed, missed }) {
  const words = [
    passed > 0 && `${count(passed)} more are not shown`,
    missed > 0 && `${count(missed)} had left the server’s memory`,
  ];
  return h("li.gap", words.filter(Boolean).join("; "));
}
