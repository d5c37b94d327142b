// Turns the running totals of GET /network into rates, and keeps the last minute of the main ones.

import { sum } from "../lib/format.js";

const HISTORY = 60;
const SMOOTHED_OVER = 5;

export function readings() {
  let [run, samples, history] = [null, [], {}];

  return function read(network) {
    if (network.run !== run) [run, samples, history] = [network.run, [], {}];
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
      rate: rateOf(part.received ?? part.sent, part.id, "in"),
      outRate: rateOf(part.sent ?? part.received, part.id, "out"),
      rules: part.rules.map((rule) => ({ ...rule, rate: rateOf(rule.firings, part.id, "rule", rule.name) })),
    }));
    const byId = new Map(parts.map((part) => [part.id, part]));
    const edges = network.edges.map(({ source, target, types }) => ({
      from: source,
      to: target,
      types,
      flowing: byId.get(source).outRate > 0 && byId.get(target).rate !== 0,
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
