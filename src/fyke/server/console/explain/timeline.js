// A result and its causes on one axis of time: intervals as bars, instants as dots.

import { h } from "../lib/dom.js";
import { between, dateTime, duration, period, plural, valueText } from "../lib/format.js";
import { hue } from "../parts/values.js";

const MOST_ROWS = 40;
const STEPS = [
  ...[0.001, 0.01, 0.1, 1, 10, 100, 1000].flatMap((unit) => [unit, 2 * unit, 5 * unit]),
  ...[1000, 60_000].flatMap((unit) => [10 * unit, 15 * unit, 30 * unit, 60 * unit, 120 * unit]),
  ...[5 * 60_000, 6 * 3_600_000, 12 * 3_600_000],
  ...[1, 2, 7, 30, 100, 365, 3650, 36_500].map((days) => days * 86_400_000),
].sort((a, b) => a - b);

/** The nodes that have a time, each once, with causes before what they led to. */
function timed(node, found = new Map()) {
  for (const cause of node.because ?? []) timed(cause, found);
  const key = ["fact", "result"].includes(node.kind) && node.id ? node.id : node;
  if ((node.end ?? node.start) && !found.has(key)) found.set(key, node);
  return found;
}

/** Returns null if nothing has a time. `onpick(node)` is called for a row that the user chooses. */
export function timeline(root, onpick) {
  const nodes = [...timed(root).values()];
  if (!nodes.length) return null;
  const origin = nodes.map((node) => node.start ?? node.end).reduce((a, b) => (between(a, b) < 0 ? b : a));
  const rows = nodes
    .map((node) => ({ node, from: between(origin, node.start ?? node.end), to: between(origin, node.end ?? node.start) }))
    .sort((a, b) => (a.node === root) - (b.node === root) || a.to - b.to);
  const span = rows.reduce((most, row) => Math.max(most, row.to), 0);
  const share = (ms) => `${span ? (100 * ms) / span : 50}%`;
  const step = STEPS.find((size) => span / size <= 5) ?? span;
  const ticks = Array.from({ length: span ? Math.floor(span / step) + 1 : 1 }, (_, index) => index * step);

  const row = ({ node, from, to }) => {
    const style = { ...hue(node.type), left: share(from), width: span ? share(to - from) : 0 };
    return h(
      "li",
      h(
        "button",
        { type: "button", class: node === root ? "outcome" : "", title: period(node), onclick: () => onpick(node) },
        h("span.label", labelOf(node)),
        h("span.track", h("span.mark", { class: `${node.kind} ${to > from ? "interval" : "instant"}`, style })),
        h("span.when", to > from ? `for ${duration(to - from)}` : `at +${duration(from)}`),
      ),
    );
  };
  const skipped = rows.length - MOST_ROWS;
  const gap = skipped > 0 && h("li.gap", plural(skipped, "more cause"));
  const items = gap ? [rows.slice(0, MOST_ROWS / 2).map(row), gap, rows.slice(-MOST_ROWS / 2).map(row)] : rows.map(row);
  const axis = ticks.map((ms) => h("span.tick", { style: { left: share(ms) } }, h("span", ms ? `+${duration(ms)}` : "0")));
  return {
    about: `From ${dateTime(origin)}`,
    element: h(".timeline", h(".axis", { "aria-hidden": "true" }, axis), h("ol", items)),
  };
}

function labelOf(node) {
  const prefix = { absent: "no ", exists: "some ", window: "window of " }[node.kind] ?? "";
  const fields = Object.entries(node.data ?? {}).filter(([, held]) => held !== node.start && held !== node.end);
  const hint = fields.slice(0, 3).map(([name, held]) => `${prefix && `${name} `}${valueText(held, 24)}`);
  const isTold = !node.type || node.kind === "triple";
  return [h("b", isTold ? node.kind : prefix + node.type), " ", h("span.muted", isTold ? valueText(node.text, 80) : hint.join(" · "))];
}
