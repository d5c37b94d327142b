// What surrounds every view: the bar, its tabs, and word of the connection.

import { fill, h, mark, refresh, setText } from "../lib/dom.js";
import { keepsDigits } from "../lib/json.js";
import { badge, button, iconButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { notice } from "../parts/states.js";
import { shortcuts } from "./shortcuts.js";
import { switchTheme } from "./theme.js";

export function frame() {
  const keys = shortcuts();
  const nav = h("nav", { "aria-label": "Views", hidden: true });
  const connection = h("span.connection", { role: "status" });
  const [who, banner, content] = [h(".who"), h(".stack"), h(".stack")];
  const focusContent = () => content.querySelector("h1")?.focus({ preventScroll: true });
  const brand = h("span.brand", h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "fyke");
  document.body.append(
    button("Skip to the content", focusContent, { class: "skip" }),
    h("header.bar", brand, nav, connection, keys.opener, iconButton("theme", "Switch between light and dark", switchTheme), who),
    h("main", !keepsDigits && notice("warning", "This browser is old: it rounds numbers of more than 15 digits."), banner, content),
    keys.dialog,
  );

  return {
    focusContent,
    /** A tab is {title, symbol, href, key, current}. */
    tabs(tabs) {
      nav.hidden = tabs.length < 2;
      if (nav.children.length !== tabs.length) {
        fill(nav, tabs.map(({ title, symbol, key }) => h("a", { "aria-keyshortcuts": key }, icon(symbol), title)));
      }
      tabs.forEach(({ href, current }, index) => {
        nav.children[index].href = href;
        mark(nav.children[index], "aria-current", current && "page");
      });
    },
    content(title, element) {
      document.title = `${title} · fyke`;
      if (content.firstChild !== element) fill(content, element);
    },
    person(access, onleave) {
      const roles = access?.roles.includes("admin") ? "admin" : access?.roles.join(", ");
      const name = [...new Set([access?.name, roles])].filter(Boolean).join(" · ");
      fill(who, access?.tokens && [badge(name), iconButton("leave", "Sign out", onleave)]);
    },
    connection(word, trouble) {
      setText(connection, word);
      connection.classList.toggle("lost", Boolean(trouble));
      refresh(banner, trouble && notice("warning", trouble));
    },
  };
}
