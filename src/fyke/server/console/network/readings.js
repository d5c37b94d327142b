// Turns the running totals of GET /network into rates, and keeps the last minute of the main ones.

import { sum } from "../lib/format.js";

const HISTORY = 60;
const SMOOTHED_OVER = 5;

export function readings() {
  let [started, samples, history] = [null, [], {}];

  return function read(network) {
    if (network.started !== started) [started, samples, history] = [network.started, [], {}];
    const time = Number(network.uptime);
    if (samples.at(-1)?.time === time) samples.pop();
    const oldest = samples[0];
    const counts = new Map();
    samples = [...samples.slice(1 - SMOOTHED_OVER), { time, counts }];

    function rateOf(total, ...names) {
      if (total === null || total === undefined) return undefined;
      const key = JSON.stringify(names);
      counts.set(key, total);
      const before = oldest?.counts.get(key);
      return before === undefined ? undefined : Math.max(0, total - before) / (time - oldest.time);
    }

    function figure(name, total, level = rateOf(total, name)) {
      history[name] = [...(history[name] ?? []), level].filter((n) => n !== undefined).slice(-HISTORY);
      return { total, rate: level, history: history[name] };
    }

    const parts = network.parts.map((part) => ({
      ...part,
      id: part.name,
      rate: rateOf(part.received ?? part.sent, part.name, "in"),
      outRate: rateOf(part.sent ?? part.received, part.name, "out"),
      rules: part.rules.map((rule) => ({ ...rule, rate: rateOf(rule.firings, part.name, "rule", rule.name) })),
    }));
    const byId = new Map(parts.map((part) => [part.id, part]));
    const edges = network.edges.map(({ from, to, types }) => ({
      from,
      to,
      types,
      flowing: byId.get(from).outRate > 0 && byId.get(to).rate !== 0,
    }));
    const ruleSets = parts.filter(({ kind }) => kind === "rule_set");
    const producers = parts.filter(({ kind }) => kind === "producer");
    const state = sum(ruleSets, (part) => part.state);
    return {
      ...network,
      parts,
      edges,
      ruleSets,
      events: figure("events", sum(producers, (part) => part.sent ?? part.received)),
      results: figure("results", sum(ruleSets, (part) => part.sent)),
      rejects: figure("rejects", sum([...producers, ...ruleSets], (part) => sum(Object.values(part.rejected), (n) => n))),
      state: figure("state", state, state),
    };
  };
}
