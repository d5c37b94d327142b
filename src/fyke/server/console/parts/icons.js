// Line icons, on a grid of 20.

import { svg } from "../lib/dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  network: `${ring(4.5, 10, 2)}${ring(15.5, 5, 2)}${ring(15.5, 15, 2)}M6.4 9.2l7.2-3.4M6.4 10.8l7.2 3.4`,
  feed: "M3 5h14M3 10h14M3 15h9",
  events: "M11 2.5 4.5 11h5L9 17.5 15.5 9h-5z",
  why: `${ring(10, 10, 7.5)}M7.8 8a2.2 2.2 0 1 1 3.4 1.9c-.8.5-1.2.9-1.2 1.6M10 14v.1`,
  rules: "m7 6-4 4 4 4M13 6l4 4-4 4",
  producer: `${ring(6, 10, 3)}M9 10h8m-3-3 3 3-3 3`,
  channel: "M3 7h14M3 13h14M7 10h.1M10 10h.1M13 10h.1",
  rule_set: "M3 4h14l-5.3 6.5V15l-3.4 2v-6.5z",
  consumer: "M2.5 10h9m-3-3 3 3-3 3M11 4h5.5v12H11",
  pause: "M7 4.5v11M13 4.5v11",
  play: "M6.5 4.5v11l9-5.5z",
  check: "m4.5 10.5 3.5 3.5 7.5-8",
  error: `${ring(10, 10, 7.5)}m5 -2.5 5 5m0-5-5 5`,
  warning: "M10 3.2 2.5 16.3h15zM10 8.2v3.6M10 14v.1",
  info: `${ring(10, 10, 7.5)}M10 9.5v4M10 6.6v.1`,
  lock: "M4.5 9h11v8h-11zM7 9V6.5a3 3 0 0 1 6 0V9",
  theme: `${ring(10, 10, 7)}M10 3v14M10 7l4-2.7M10 11l6.2-4.2M10 15l7-4.7`,
  keys: "M2.5 5.5h15v9h-15zM6 8.5h.1M10 8.5h.1M14 8.5h.1M7 11.7h6",
  leave: "M8 4H4v12h4M8.5 10H17m-3-3 3 3-3 3",
  back: "M16 10H4m5-5-5 5 5 5",
  previous: "m12 5-5 5 5 5",
  next: "m8 5 5 5-5 5",
  plus: "M4.5 10h11M10 4.5v11",
  minus: "M4.5 10h11",
  fit: "M3.5 7.5v-4h4M12.5 3.5h4v4M16.5 12.5v4h-4M7.5 16.5h-4v-4",
  bin: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6L14.5 6",
  download: "M10 3.5V13m-3.5-3.5L10 13l3.5-3.5M4 16.5h12",
  close: "m5 5 10 10M15 5 5 15",
  search: `${ring(9, 9, 5.5)}M13 13l4 4`,
};

export function icon(name) {
  return svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
