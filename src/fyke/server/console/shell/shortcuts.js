// Keys that work anywhere outside a field, and the dialog that lists them.

import { h } from "../lib/dom.js";
import { keysOff } from "../lib/memory.js";
import { iconButton, properties } from "../parts/controls.js";

const LISTED = [
  ["1 to 5", "Go to that view"],
  ["/", "Go to the filter"],
  ["p", "Pause or resume the feed"],
  ["↑ ↓", "Move through a list or a tree"],
  ["Ctrl Enter", "In the editor: preview"],
  ["Ctrl S", "In the editor: apply"],
  ["?", "Show this list"],
];

/** A key clicks whatever is in sight and names it in `aria-keyshortcuts`. */
export function shortcuts() {
  const allowed = h("input", {
    type: "checkbox",
    checked: !keysOff.get(),
    onchange: () => keysOff.set(allowed.checked ? null : "off"),
  });
  const dialog = h(
    "dialog.card",
    { "aria-label": "Keyboard shortcuts", closedby: "any" },
    h("header", h("h2", "Keyboard shortcuts"), iconButton("close", "Close", () => dialog.close())),
    h(".padded", properties(LISTED.map(([keys, what]) => [h("kbd", keys), what]))),
    h("footer", h("label.actions", allowed, "Use shortcuts of a single key")),
  );
  const opener = iconButton("keys", "Keyboard shortcuts", () => dialog.showModal());
  opener.setAttribute("aria-keyshortcuts", "?");

  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || keysOff.get() || dialog.open) return;
    if (event.target.closest("input, textarea, select")) return;
    const target = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
      (element) => element.getAttribute("aria-keyshortcuts") === event.key && element.checkVisibility(),
    );
    if (!target) return;
    event.preventDefault();
    if (target.matches("input")) target.focus();
    else target.click();
  });
  return { opener, dialog };
}
