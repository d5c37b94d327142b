// A signed-in console. It reads the network each second, and shows the view that the address names.
//
// A view is {element, show(params), update(network)?, hide()?}. It is made once and then kept, so
// that a paused feed or a half-written rule is still there on coming back.

import { rulesView } from "../editor/view.js";
import { eventsView } from "../events/view.js";
import { whyView } from "../explain/why.js";
import { whyNotView } from "../explain/why_not.js";
import { feedView } from "../feed/view.js";
import { get, impatient } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { address, current } from "../lib/routes.js";
import { repeat } from "../lib/timing.js";
import { readings } from "../network/readings.js";
import { networkView } from "../network/view.js";
import { empty, loading } from "../parts/states.js";

const VIEWS = new Map([
  ["network", { title: "Network", symbol: "network", make: networkView }],
  ["feed", { title: "Feed", symbol: "feed", make: feedView }],
  ["events", { title: "Events", symbol: "events", make: eventsView }],
  ["why-not", { title: "Why not", symbol: "why", make: whyNotView }],
  ["rules", { title: "Rules", symbol: "rules", make: rulesView }],
  ["why", { title: "Why", under: "feed", make: whyView }],
]);

/** Returns a function that stops it. */
export function run(frame, access) {
  const [made, visited, read] = [new Map(), new Map(), readings()];
  const app = {
    network: null,
    may: (role) => access.roles.includes(role),
    lastAddress: (view) => visited.get(view) ?? address(view),
  };
  let shown, shownName;

  function route(event) {
    const { view: wanted, params } = current();
    const name = app.may("read") ? wanted : "events";
    const entry = VIEWS.get(name);
    if (event && shown) visited.set(shownName, new URL(event.oldURL).hash || address(shownName));
    const tabs = [...VIEWS].filter(([, { under }]) => !under && app.may("read"));
    frame.tabs(
      tabs.map(([tab, { title, symbol }], index) => {
        const href = tab === name ? address(tab) : app.lastAddress(tab);
        return { title, symbol, href, key: String(index + 1), current: tab === (entry?.under ?? name) };
      }),
    );
    if (app.may("read") && !app.network) return frame.content("Loading", loading("Reading the network…"));
    if (entry && !made.has(name)) made.set(name, entry.make(app));
    const moved = shown !== made.get(name);
    if (moved) shown?.hide?.();
    [shown, shownName] = [made.get(name), name];
    if (!shown) return frame.content("Not found", empty("search", "There is no such view", h("a", { href: address("network") }, "Go to the network")));
    frame.content(entry.title, shown.element);
    if (moved && event) {
      scrollTo(0, 0);
      frame.focusContent();
    }
    shown.show(params);
    shown.update?.(app.network);
  }

  async function poll(signal) {
    let answer;
    try {
      answer = await get(app.may("read") ? "network" : "access", { signal: impatient(signal) });
    } catch (error) {
      const trouble = error.status ? error.message : "The server does not answer. What you see is from before; the console keeps trying.";
      if (!signal.aborted) frame.connection("Reconnecting", trouble);
      return;
    }
    if (signal.aborted) return;
    const { status, detail } = answer.health ?? { status: "ok" };
    if (status === "ok") frame.connection("Live");
    else frame.connection(sentence(status), detail ?? `The engine’s status is: ${status}.`);
    if (!app.may("read")) return;
    const first = !app.network;
    app.network = read(answer);
    if (first) route();
    else shown?.update?.(app.network);
  }

  addEventListener("hashchange", route);
  route();
  const stopPolling = repeat(poll, 1000);
  return () => {
    stopPolling();
    shown?.hide?.();
    removeEventListener("hashchange", route);
  };
}
