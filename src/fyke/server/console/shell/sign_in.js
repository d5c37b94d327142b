// Asks for a token. It is kept for this tab only, and is never put in an address.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { token } from "../lib/memory.js";
import { field } from "../parts/controls.js";
import { notice } from "../parts/states.js";

export function signIn(problem, ondone) {
  const box = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const outcome = h(".stack", problem && notice("warning", problem));

  async function onsubmit(event) {
    event.preventDefault();
    const bearer = box.value.trim();
    try {
      // No header can hold other characters, so no token has them.
      const known = /^[ -~]+$/.test(bearer) && (await get("access", { bearer })).roles.length > 0;
      if (!known) throw new Error("The server does not know this token.");
      token.set(bearer);
      ondone();
    } catch (error) {
      fill(outcome, notice("error", error.message));
      box.select();
    }
  }

  queueMicrotask(() => box.focus());
  const about = h("", h("h1", "Sign in"), h("p.muted", "This server asks for a token. Whoever runs it can give you one."));
  return h(".card.sign-in", h("form.stack", { onsubmit }, about, field("Token", box), outcome, h("button.primary", "Sign in")));
}
