// The tabs of a rule set's files, and the buttons that add, remove and download one.

import { h, refresh } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { field, iconButton, input } from "../parts/controls.js";
import { icon } from "../parts/icons.js";

export function fileBar({ onadd, onremove }) {
  const tabs = h("nav.files", { "aria-label": "Files" });
  const name = input({ required: true, pattern: String.raw`[\w\-.]+\.(drl|event|rq|rules|py)`, placeholder: "extra.drl" });
  const dialog = h(
    "dialog.card",
    { "aria-label": "New file", closedby: "any" },
    h("header", h("h2", "New file"), iconButton("close", "Close", () => dialog.close())),
    h("form.padded.stack", { onsubmit }, field("Name", name, "ends in .drl, .event, .rq or .rules"), h(".actions", h("button.primary", "Add"))),
  );
  const add = iconButton("plus", "New file", () => {
    dialog.showModal();
    name.select();
  });
  const remove = iconButton("bin", "Remove this file from the rule set", onremove);
  let shown;

  function onsubmit(event) {
    event.preventDefault();
    dialog.close();
    onadd(name.value);
  }

  function download() {
    const href = URL.createObjectURL(new Blob([shown.draft ?? shown.text], { type: "application/octet-stream" }));
    h("a", { href, download: baseName(shown.name) }).click();
    URL.revokeObjectURL(href);
  }

  function tab(file) {
    const href = address("rules", { rule_set: file.rule_set, file: file.name });
    const mark = file.dirty ? h("span.changed", { role: "img", "aria-label": "changed" }, "●") : !file.editable && icon("lock");
    return h("a", { href, title: file.name, "aria-current": file.name === shown.name && "true" }, h(file.draft === null ? "s" : "span", baseName(file.name)), mark);
  }

  return {
    element: h("header", tabs, add, remove, iconButton("download", "Download this file", download), dialog),
    update(files, file, mayEdit) {
      shown = file;
      refresh(tabs, files.map(tab));
      add.hidden = !mayEdit;
      remove.hidden = !mayEdit || !file.editable || file.draft === null || files.filter(({ draft }) => draft !== null).length < 2;
    },
  };
}
