// Calls the server. Its routes are found relative to this file, so a proxy may add a prefix.

import { parse } from "./json.js";
import { token } from "./memory.js";

const ROOT = new URL("../../", import.meta.url);

/** `status` is 0 if the server was not reached. */
class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Fires "unauthorized" when the server no longer takes the token. */
export const session = new EventTarget();

/** In an object, empty text is a choice not made. In a list of pairs, it is a value. */
function urlOf(path, query = {}) {
  const url = new URL(path, ROOT);
  const pairs = Array.isArray(query) ? query : Object.entries(query).filter(([, value]) => value !== "");
  for (const [name, value] of pairs) {
    if (value !== null && value !== undefined) url.searchParams.append(name, value);
  }
  return url;
}

export async function request(path, { method = "GET", query, body, type, signal, bearer = token.get() } = {}) {
  const headers = { ...(bearer && { Authorization: `Bearer ${bearer}` }), ...(type && { "Content-Type": type }) };
  let response, text;
  try {
    response = await fetch(urlOf(path, query), { method, headers, body, signal, cache: "no-store" });
    text = await response.text();
  } catch {
    throw new Refusal(0, "The server did not answer.");
  }
  if (response.ok) return { text, headers: response.headers };
  if (response.status === 401) session.dispatchEvent(new Event("unauthorized"));
  const { detail } = problemIn(text);
  throw new Refusal(response.status, detail ?? `The server answered with status ${response.status}.`);
}

function problemIn(text) {
  try {
    return parse(text) ?? {};
  } catch {
    return {};
  }
}

export async function get(path, options) {
  return parse((await request(path, options)).text);
}

export function send(method, path, data, options) {
  return get(path, { method, body: JSON.stringify(data), type: "application/json", ...options });
}

/** Ends a call that a dead connection would leave waiting for minutes. */
export function impatient(signal) {
  return AbortSignal.any([signal, AbortSignal.timeout(15_000)]);
}
