// What checking found, as a list that leads to the lines.

import { fill, h, setText } from "../lib/dom.js";
import { baseName, plural } from "../lib/format.js";
import { arrowKeys, button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";

const MOST = 100;

export function findingsPanel(onpick) {
  const tally = h("small", { role: "status" });
  const list = arrowKeys(h(".findings"), "button");

  function item(finding) {
    const { severity, message, file, line } = finding;
    const place = file && h("small", `${baseName(file)}${line ? `, line ${line}` : ""}`);
    const content = [icon(severity === "note" ? "info" : severity), h("span", h("span.unseen", `${severity}: `), message, place)];
    return button(content, () => onpick(finding), { class: severity });
  }

  return {
    element: h("section.card", h("header", h("h2", "Findings"), tally), list),
    waiting: () => setText(tally, "Checking…"),
    failed: (error) => setText(tally, `Not checked. ${error.message}`),
    show(findings) {
      const counts = ["error", "warning", "note"].map((severity) => [findings.filter((found) => found.severity === severity).length, severity]);
      setText(tally, counts.filter(([n]) => n).map(([n, severity]) => plural(n, severity)).join(", ") || "Checked");
      fill(list, findings.length ? findings.slice(0, MOST).map(item) : h("p", icon("check"), "No problems were found."));
    },
  };
}
