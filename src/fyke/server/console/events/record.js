// The fields of a form for one type, and the record that they make. The server judges the values.

import { h } from "../lib/dom.js";
import { guess } from "../lib/json.js";
import { field, input } from "../parts/controls.js";

export function recordForm(type) {
  const timeless = type.kind === "event" && !type.time;
  const fields = [...type.fields, ...(timeless ? [{ name: "@time", type: "timestamp" }] : [])].map(({ name, type: held }) => {
    const isTime = [type.time, "@time"].includes(name);
    return { name, held, isTime, box: input({ placeholder: isTime && "now" }) };
  });

  function valueOf({ held, isTime, box: { value } }) {
    if (value === "") return isTime ? now(held, type.unit) : undefined;
    return ["string", "bytes"].includes(held) ? value : guess(value);
  }

  return {
    element: h(".form-grid", fields.map(({ name, held, box }) => field(name, box, held))),
    record: () => Object.fromEntries([["@type", type.name], ...fields.map((one) => [one.name, valueOf(one)])]),
  };
}

const PER_MILLISECOND = { s: 0.001, ms: 1, us: 1000, ns: 1_000_000 };

function now(held, unit) {
  if (!/^(int|float|decimal)/.test(held)) return new Date().toISOString();
  return Math.floor(Date.now() * PER_MILLISECOND[unit ?? "s"]);
}
