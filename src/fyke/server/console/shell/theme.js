// Light or dark: the system's choice, until the user makes another.

import { theme } from "../lib/memory.js";
import { mark } from "../lib/dom.js";

export function applyTheme() {
  mark(document.documentElement, "data-theme", theme.get());
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (theme.get() ?? system) === "dark" ? "light" : "dark";
  theme.set(other === system ? null : other);
  applyTheme();
}
