// Draws the parts and the edges between them. It lays them out again only when their shape or the
// room changes; a new reading only changes text.

import { fill, h, mark, place, refresh, svg } from "../lib/dom.js";
import { compact, label, plural, rate } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { iconButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { layout } from "./layout.js";

const SIZES = { producer: [136, 58], channel: [104, 44], rule_set: [172, 80], consumer: [136, 58] };
const NARROW = 700;
const LEAST_READABLE = 0.75;

export function diagram() {
  const canvas = h(".canvas");
  const viewport = h(".viewport", { role: "group", "aria-label": "Parts of the network, in order of flow" }, canvas);
  const controls = h(
    ".zoom",
    iconButton("minus", "Zoom out", () => zoomTo(zoom / 1.25)),
    iconButton("plus", "Zoom in", () => zoomTo(zoom * 1.25)),
    iconButton("fit", "Fit the whole network", () => zoomTo(fitting())),
  );
  let [shape, size, zoom, nodes, wires, last] = ["", [1, 1], 1, new Map(), [], null];
  new ResizeObserver(() => last && requestAnimationFrame(() => update(...last))).observe(viewport);

  const isNarrow = () => viewport.offsetWidth < NARROW;

  function fitting() {
    const height = isNarrow() ? Infinity : innerHeight * 0.72 - 60;
    return Math.min(1, (viewport.offsetWidth - (isNarrow() ? 18 : 42)) / size[0], height / size[1]);
  }

  function zoomTo(wanted) {
    zoom = Math.min(1.6, Math.max(0.1, wanted));
    place(canvas, { zoom: String(zoom) });
  }

  function build({ parts, edges }) {
    const turn = isNarrow() ? ([a, b]) => [b, a] : (pair) => pair;
    const boxes = parts.map(({ id, kind }) => {
      const [along, across] = turn(SIZES[kind]);
      return { id, along, across };
    });
    const plan = layout(boxes, edges, { layerGap: isNarrow() ? 30 : parts.length > 14 ? 64 : 40, nodeGap: 16 });
    size = turn([plan.along, plan.across]);
    const inOrder = parts
      .map((part) => ({ part, cell: plan.cells.get(part.id) }))
      .sort((a, b) => a.cell.layer[0] - b.cell.layer[0] || a.cell.middle - b.cell.middle);
    nodes = new Map(
      inOrder.map(({ part, cell }) => {
        const [left, top] = turn([cell.start, cell.middle - cell.across / 2]);
        const [width, height] = SIZES[part.kind];
        const href = address("network", { part: part.id });
        return [part.id, h("a.node", { class: part.kind, href, title: part.name, style: { left, top, width, height } })];
      }),
    );
    wires = plan.chains.map((chain) => wire(chain, turn));
    place(canvas, { width: size[0], height: size[1] });
    fill(canvas, svg("svg.edges", { "aria-hidden": "true" }, wires), [...nodes.values()]);
    zoomTo(Math.max(LEAST_READABLE, fitting()));
    controls.hidden = fitting() > 0.9;
  }

  function update(network, chosen) {
    last = [network, chosen];
    if (!viewport.offsetWidth) return;
    const { parts, edges } = network;
    const now = JSON.stringify([viewport.offsetWidth, parts.map(({ id }) => id), edges.map(({ from, to }) => [from, to])]);
    if (now !== shape) build(network);
    shape = now;
    for (const part of parts) {
      refresh(nodes.get(part.id), faceOf(part));
      mark(nodes.get(part.id), "aria-current", part.id === chosen && "true");
    }
    edges.forEach(({ from, to, flowing }, index) => {
      wires[index].classList.toggle("flowing", flowing);
      wires[index].classList.toggle("chosen", chosen === from || chosen === to);
    });
  }

  return { element: h("section.card.diagram", viewport, controls), update };
}

function wire(chain, turn) {
  const at = (along, across) => turn([along, across]).join(" ");
  let path = `M${at(chain[0].start + chain[0].along, chain[0].middle)}`;
  chain.slice(1).forEach((cell, index) => {
    const { layer, middle } = chain[index];
    const [from, to] = [layer[1], cell.layer[0] - 7];
    const half = (from + to) / 2;
    path += `L${at(from, middle)}C${at(half, middle)} ${at(half, cell.middle)} ${at(to, cell.middle)}`;
  });
  const { start, middle } = chain.at(-1);
  const tip = at(start - 2, middle);
  return svg(
    "g.edge",
    svg("path.wire", { d: `${path}L${tip}` }),
    svg("path", { d: `M${at(start - 6, middle - 3.5)}L${tip}L${at(start - 6, middle + 3.5)}` }),
  );
}

function faceOf(part) {
  const { kind, name } = part;
  const title = h("span.title", h("span.unseen", `${label(kind)} `), kind !== "channel" && icon(kind), h("b", name));
  if (kind !== "rule_set") return [title, h("span.reading", kind !== "channel" && h("span.muted", transportOf(part)), h("span", rate(part.rate)))];
  return [
    title,
    h("span.reading.muted", h("span", plural(part.rules.length, "rule")), h("span", `${compact(part.state)} held`)),
    h("span.reading", h("span", `${rate(part.rate)} in`), h("span", `${rate(part.outRate)} out`)),
  ];
}

function transportOf({ properties }) {
  const places = [properties.source ?? properties.sink ?? []].flat();
  const word = (place) => (place === "-" ? "pipe" : /^\w+(?=:\/\/)|^http$/.exec(place)?.[0] ?? "file");
  return [...new Set(places.map(word))].join(", ");
}
