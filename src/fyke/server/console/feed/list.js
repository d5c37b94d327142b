// The rows in sight. There are never more than KEPT, on the page or waiting, and they do not move
// while somebody is pointing at them, has scrolled down them, or is among them with the keyboard.

import { h } from "../lib/dom.js";
import { sum } from "../lib/format.js";
import { arrowKeys } from "../parts/controls.js";
import { gapRow } from "./rows.js";

const KEPT = 300;
const POINTING = 2000;

export function list() {
  const element = h("ol.feed-rows", { onpointermove: () => (pointed = performance.now()) });
  let pointed = -Infinity;
  let waiting = [];
  const size = (batch) => batch.records.length + batch.passed;

  return {
    element: arrowKeys(element, ".entry"),
    isEmpty: () => !element.firstChild,
    waiting: () => sum(waiting, size),

    isInUse: () =>
      (element.matches(":hover") && performance.now() - pointed < POINTING) ||
      element.scrollTop > 0 ||
      element.getBoundingClientRect().top < 0 ||
      element.querySelector(":focus-visible, [open]") !== null,

    add(batch) {
      if (size(batch) + batch.missed) waiting.push(batch);
      while (sum(waiting, ({ records }) => records.length + 1) > KEPT) {
        const oldest = waiting.shift();
        waiting[0].passed += size(oldest);
        waiting[0].missed += oldest.missed;
      }
    },

    flush(rowOf) {
      for (const batch of waiting.splice(0)) {
        const gap = batch.passed + batch.missed > 0 ? [gapRow(batch)] : [];
        element.prepend(...batch.records.map(rowOf).reverse(), ...gap);
      }
      for (const row of [...element.children].slice(KEPT)) row.remove();
    },

    release() {
      for (const details of element.querySelectorAll("[open]")) details.open = false;
      element.scrollTop = 0;
    },

    clear() {
      waiting = [];
      element.replaceChildren();
    },
  };
}
