// What a view shows in the place of its content: nothing yet, waiting, or a failure.

import { fill, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { icon } from "./icons.js";

export function empty(symbol, title, ...more) {
  return h(".empty", icon(symbol), h("h2", title), more.map((part) => part && h("p", part)));
}

export function loading(text) {
  return h(".empty.loading", { role: "status" }, h("span.spinner"), h("p", text));
}

const SYMBOLS = { good: "check", locked: "lock" };

/** `tone` is info, good, warning, error or locked. */
export function notice(tone, ...content) {
  const role = tone === "error" ? "alert" : "status";
  return h(".notice", { class: tone, role }, icon(SYMBOLS[tone] ?? tone), h("", content));
}

export function failure(title, error, retry) {
  const again = retry && h("button", { type: "button", onclick: retry }, "Try again");
  return h(".failed", { role: "alert" }, empty("warning", title, sentence(error.message), again));
}

/** Fills `target` with what `work` gives, showing the wait and any failure meanwhile. */
export async function load(target, { waiting, failed, signal }, work) {
  fill(target, loading(waiting));
  try {
    const content = await work();
    if (!signal.aborted) fill(target, content);
  } catch (error) {
    const retry = () => load(target, { waiting, failed, signal }, work);
    if (!signal.aborted) fill(target, failure(failed, error, retry));
  }
}
