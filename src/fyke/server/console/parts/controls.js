// Buttons, labelled fields and the frames that views are made of.

import { fill, h, uniqueId } from "../lib/dom.js";
import { icon } from "./icons.js";

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", onclick, ...attributes }, label);
}

export function iconButton(symbol, label, onclick) {
  return button(icon(symbol), onclick, { class: "quiet square", "aria-label": label, title: label });
}

export function input(attributes) {
  return h("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

export function searchBox(label, oninput) {
  const box = input({ type: "search", placeholder: label, "aria-label": label, "aria-keyshortcuts": "/", oninput });
  return { box, element: h(".search", icon("search"), box) };
}

export function field(label, control, hint) {
  control.id ||= uniqueId();
  const help = hint && h("small", { id: uniqueId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h(".field", h(".field-name", h("label", { for: control.id }, label), help), control);
}

/** Offers these values, and `chosen` even if it is not among them. `all` names the empty choice. */
export function offer(select, values, chosen, all) {
  const wanted = [...new Set([...(all ? [""] : []), ...values, ...(chosen ? [chosen] : [])])];
  const offered = [...select.options].map((option) => option.value);
  if (String(wanted) !== String(offered)) {
    fill(select, wanted.map((value) => h("option", { value }, value || all)));
  }
  if (select.value !== (chosen ?? "")) select.value = chosen ?? wanted[0] ?? "";
}

export function pageHead(title, about, ...actions) {
  return h("header.page-head", h("", h("h1", { tabindex: -1 }, title), about && h("p", about)), h(".actions", actions));
}

export function card(title, ...content) {
  return h("section.card", h("header", h("h2", title)), content);
}

export function badge(text, tone) {
  return h("span.badge", { class: tone }, text);
}

/** A list of names and values, without those that have no value. */
export function properties(pairs) {
  const given = pairs.filter(([, value]) => ![undefined, null, false, ""].includes(value));
  return h("dl.properties", given.map(([name, value]) => h("", h("dt", name), h("dd", value))));
}

/** Lets the arrow keys, Home and End move the focus among the items in `container`. */
export function arrowKeys(container, selector) {
  container.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const items = [...container.querySelectorAll(selector)].filter((item) => item.checkVisibility());
    const at = items.indexOf(event.target);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[event.key];
    if (at < 0 || to === undefined) return;
    event.preventDefault();
    items[to]?.focus();
  });
  return container;
}
