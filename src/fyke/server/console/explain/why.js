// Why one result happened: its fields, the timeline of its causes, and the tree of reasons.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { period, sentence } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { newest } from "../lib/timing.js";
import { card, pageHead } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { empty, load, notice } from "../parts/states.js";
import { allFields, typeName } from "../parts/values.js";
import { timeline } from "./timeline.js";
import { tree } from "./tree.js";

export function whyView(app) {
  const body = h(".stack");
  const about = h("span");
  const back = h("a.button", { href: address("feed") }, icon("back"), "Feed");
  const signals = newest();

  return {
    element: h(".view", pageHead("Why this result", about, back), body),
    hide: signals,
    show({ id, rule_set }) {
      const signal = signals();
      back.href = app.lastAddress("feed");
      about.replaceChildren(h("code", id ?? ""));
      load(body, { waiting: "Replaying the past…", failed: "This result cannot be explained", signal }, async () => {
        if (!id) return empty("why", "No result is chosen", "Open one in the feed.");
        return explanation(await get(`why/${encodeURIComponent(id)}`, { query: { rule_set }, signal }));
      });
    },
  };
}

function explanation(root) {
  const reasons = tree(root);
  const times = timeline(root, reasons.reveal);
  const when = period(root);
  const fields = Object.keys(root.data ?? {}).length ? allFields(root.data) : h("p.muted", "It has no fields.");
  return [
    root.withdrawn && notice("warning", sentence(root.withdrawn)),
    h("section.card", h("header", h("h2", typeName(root.type ?? root.kind)), h("small", [root.rule?.rule_set, when].filter(Boolean).join(" · "))), h(".padded", fields)),
    times && h("section.card", h("header", h("h2", "Timeline"), h("small", times.about)), times.element),
    card("Reasons", reasons.element),
    root.note && notice("info", sentence(root.note)),
  ];
}
