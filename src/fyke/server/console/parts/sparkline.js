// The last minute of a rate, as a small area chart.

import { svg } from "../lib/dom.js";

const WIDTH = 120;
const HEIGHT = 32;
const FEWEST_SLOTS = 10;

export function sparkline(values) {
  const slots = Math.max(FEWEST_SLOTS, values.length);
  const top = Math.max(...values) * 1.15 || 1;
  const x = (index) => (WIDTH * (slots - values.length + index)) / (slots - 1);
  const y = (value) => HEIGHT - 1 - ((HEIGHT - 2) * value) / top;
  const line = values.map((value, index) => `${x(index).toFixed(1)} ${y(value).toFixed(1)}`).join("L");
  return svg(
    "svg.sparkline",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path.base", { d: `M0 ${HEIGHT - 1}H${WIDTH}` }),
    values.length > 1 && [
      svg("path.area", { d: `M${line}V${HEIGHT}H${x(0)}z` }),
      svg("path.line", { d: `M${line}` }),
    ],
  );
}
