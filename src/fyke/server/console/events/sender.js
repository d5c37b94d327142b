// Sends events: one from a form, or any number as text. It shows the server's receipt.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, plural } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { button, field, input, offer } from "../parts/controls.js";
import { notice } from "../parts/states.js";
import { recordForm } from "./record.js";

export function sender(app) {
  const text = h("textarea", { rows: 8, spellcheck: "false", required: true, placeholder: '{"@type": "Payment", "amount": 1.5}' });
  const producer = app.may("read") ? h("select") : input({});
  const producerField = field("Producer", producer, !app.may("read") && "needed only if there are several");
  const modes = { form: button("Form", () => setMode(false)), text: button("Text", () => setMode(true)) };
  const switcher = h(".segments", { role: "group", "aria-label": "How to write it" }, Object.values(modes));
  const [fields, receipt, refusal] = [h(""), h(".stack", { "aria-live": "polite" }), h(".padded")];
  const send = h("button.primary", "Send");
  const form = h("form.padded.stack", { onsubmit }, fields, producerField, h(".actions", send), receipt);
  let [shape, made, asText, example] = [null, null, false, ""];

  function setMode(wanted) {
    asText = wanted || !made;
    if (asText && made && [example, ""].includes(text.value)) text.value = example = JSON.stringify(made.record());
    modes.form.setAttribute("aria-pressed", !asText);
    modes.text.setAttribute("aria-pressed", asText);
    fill(fields, asText ? field("Records", text, "JSON, JSON Lines or XML") : made.element);
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (send.ariaDisabled) return;
    const body = asText ? text.value : JSON.stringify(made.record());
    const type = body.trimStart().startsWith("<") ? "application/xml" : /^\s*\{.*\}\s*$/.test(body.split("\n")[0]) ? "application/x-ndjson" : "application/json";
    send.ariaDisabled = "true";
    fill(receipt);
    try {
      fill(receipt, outcome(await get("events", { method: "POST", query: { producer: producer.value }, body, type })));
    } catch (error) {
      fill(receipt, notice("error", error.message));
    }
    send.ariaDisabled = null;
  }

  function outcome({ accepted, rejected, rejects, skipped }) {
    const feed = app.may("read") && h("a", { href: address("feed") }, "Watch the feed");
    const unread = Object.entries(skipped).map(([type, n]) => `${count(n)} of type ${type}`);
    const problem = ({ reason, position, message }) => h("p", `${asText ? `Record ${position}, ` : ""}${reason}: ${message}`);
    return [
      accepted > 0 && notice("good", `Accepted ${plural(accepted, "record")}. `, feed),
      unread.length > 0 && notice("warning", `Skipped, since no rule reads them: ${unread.join(", ")}.`),
      rejected > 0 && notice("error", h("b", `Rejected ${plural(rejected, "record")}`), rejects.slice(0, 10).map(problem)),
      accepted + rejected === 0 && notice("warning", "There was no record in that."),
    ];
  }

  return {
    element: h("section.card", h("header", h("h2", "Send an event"), switcher), form, refusal),
    /** Both are missing for a token that may not read. */
    offer(type, network) {
      const producers = network?.parts.filter((part) => part.takes_http).map(({ name }) => name);
      if (producers) offer(producer, producers, producer.value || producers[0]);
      producerField.hidden = producers?.length < 2;
      const reason = !app.may("send") ? "Your token may not send events." : producers?.length === 0 && "No producer of this network takes events over HTTP.";
      const now = JSON.stringify([reason, type?.name, type?.fields, type?.time]);
      if (now === shape) return;
      shape = now;
      made = type && recordForm(type);
      form.hidden = Boolean(reason);
      switcher.hidden = form.hidden || !made;
      refusal.hidden = !reason;
      fill(refusal, reason && notice("locked", reason));
      fill(receipt);
      setMode(Boolean(type?.open && !type.fields.length));
    },
  };
}
