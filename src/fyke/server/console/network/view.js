// The network at a glance: the main figures, the diagram, and the chosen part.

import { h, refresh, setText } from "../lib/dom.js";
import { compact, count, duration, plural, rate, sum } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { pageHead } from "../parts/controls.js";
import { sparkline } from "../parts/sparkline.js";
import { details } from "./details.js";
import { diagram } from "./diagram.js";

export function networkView() {
  const about = h("span");
  const [tiles, picture, chosen] = [h(".tiles"), diagram(), details()];
  let wanted, before;

  function update(network) {
    const { parts, ruleSets, events, results, rejects, state } = network;
    const part = parts.find(({ id }) => id === wanted) ?? ruleSets[0] ?? parts[0];
    const rules = plural(sum(ruleSets, (ruleSet) => ruleSet.rules.length), "rule");
    setText(about, `${rules} in ${plural(ruleSets.length, "rule set")} · up for ${duration(Math.floor(network.uptime) * 1000)}`);
    const flow = (figure) => [rate(figure.rate), `${count(figure.total)} in all`, figure.history];
    const pending = `${plural(sum(ruleSets, (ruleSet) => ruleSet.pending), "timer")} pending`;
    refresh(
      tiles,
      tile("events", "Events in", address("events"), ...flow(events)),
      tile("results", "Results", address("feed"), ...flow(results)),
      tile("rejects", "Rejects", address("feed", { show: "rejects" }), ...flow(rejects)),
      tile("state", "State held", null, compact(state.total), pending, state.history),
    );
    picture.update(network, part.id);
    chosen.update(network, part);
    if (wanted && wanted !== before) chosen.element.querySelector("header").scrollIntoView({ block: "nearest" });
    before = wanted;
  }

  return {
    element: h(".view", pageHead("Network", about), tiles, picture.element, chosen.element),
    show: (params) => (wanted = params.part),
    update,
  };
}

function tile(kind, title, href, figure, note, history) {
  const content = [h("span", title), h("strong", figure), h("small", note), sparkline(history)];
  return h(href ? "a.card.tile" : ".card.tile", { class: kind, href }, content);
}
