// A code editor: a real textarea with clear text, over a coloured copy of the lines in sight.
// Typing, undo, selection and screen readers are thus the browser's own.

import { fill, h, place, uniqueId } from "../lib/dom.js";
import { highlight } from "./syntax.js";

const LINE_HEIGHT = 21;
const INDENT = "    ";

export function codeEditor(onchange) {
  const hint = h("span", { id: uniqueId() }, "Tab indents. Press Escape, then Tab, to move on.");
  const caret = h("span");
  const area = h("textarea", {
    wrap: "off",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    "aria-describedby": hint.id,
    oninput: () => {
      recolour();
      onchange(area.value);
    },
    onscroll: () => draw(),
    onselectionchange: () => draw(),
    onfocus: () => (escaped = false),
    onkeydown,
  });
  const numbers = h(".numbers");
  const copy = h(".copy");
  const element = h(
    ".code",
    { style: { "--line": LINE_HEIGHT } },
    h(".code-body", h(".gutter", { "aria-hidden": "true" }, numbers), h(".sheet", h(".under", { "aria-hidden": "true" }, copy), area)),
    h(".code-foot", hint, caret),
  );
  let name = "";
  let lines = [[]];
  let findings = new Map();
  let escaped = false;
  new ResizeObserver(draw).observe(area);

  function recolour() {
    lines = highlight(area.value, name);
    place(element, { "--digits": String(Math.max(2, String(lines.length).length)) });
    draw();
  }

  function draw() {
    const above = area.value.slice(0, area.selectionStart).split("\n");
    caret.textContent = `Line ${above.length}, column ${above.at(-1).length + 1}`;
    const first = Math.max(0, Math.floor(area.scrollTop / LINE_HEIGHT) - 1);
    const shown = lines.slice(first, first + Math.ceil(area.clientHeight / LINE_HEIGHT) + 2).map((pieces, index) => {
      const number = first + index + 1;
      const finding = findings.get(number);
      return { pieces, number, finding, class: `${finding?.severity ?? ""} ${number === above.length ? "here" : ""}` };
    });
    fill(numbers, shown.map((line) => h("", { class: line.class }, line.number)));
    fill(copy, shown.map(lineOf));
    const top = first * LINE_HEIGHT - area.scrollTop;
    place(numbers, { translate: `0 ${top}px` });
    place(copy, { translate: `0 ${top}px`, "--left": -area.scrollLeft });
  }

  function onkeydown(event) {
    const leaving = escaped;
    if (event.key !== "Shift") escaped = event.key === "Escape";
    if (area.readOnly || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    const { value, selectionStart: from, selectionEnd: to } = area;
    const start = value.slice(0, from).lastIndexOf("\n") + 1;
    if (event.key === "Enter") {
      type(`\n${/^[ \t]*/.exec(value.slice(start, from))[0]}`);
    } else if (event.key !== "Tab" || leaving) {
      return;
    } else if (from === to && !event.shiftKey) {
      type(INDENT);
    } else {
      const end = from === to ? `${value}\n`.indexOf("\n", to) : to;
      const block = value.slice(start, end);
      const moved = event.shiftKey ? block.replace(/^(?: {1,4}|\t)/gm, "") : block.replace(/^(?=.)/gm, INDENT);
      area.setSelectionRange(start, end);
      if (moved !== block) type(moved);
      const back = Math.max(start, from + moved.length - block.length);
      if (from === to) area.setSelectionRange(back, back);
      else area.setSelectionRange(start, start + moved.length);
    }
    event.preventDefault();
  }

  // Setting the value would clear the browser's history of undo, and this command does not.
  const type = (text) => document.execCommand("insertText", false, text);

  return {
    element,
    open(file, text, readOnly) {
      area.readOnly = readOnly;
      hint.hidden = readOnly;
      area.setAttribute("aria-label", `Text of ${file}`);
      if (area.value !== text) area.value = text;
      if (name !== file) {
        area.setSelectionRange(0, 0);
        area.scrollTo(0, 0);
      }
      name = file;
      recolour();
    },
    mark(found) {
      const gravest = found.toReversed().sort((a, b) => (a.severity === "error") - (b.severity === "error"));
      findings = new Map(gravest.map((finding) => [Math.min(finding.line, lines.length), finding]));
      area.setAttribute("aria-invalid", found.some(({ severity }) => severity === "error"));
      draw();
    },
    goTo(line, column = 1) {
      const above = area.value.split("\n").slice(0, line - 1);
      const at = above.reduce((length, text) => length + text.length + 1, column - 1);
      area.focus();
      area.setSelectionRange(at, at);
      area.scrollTop = (line - 1) * LINE_HEIGHT - area.clientHeight / 3;
      draw();
    },
  };
}

function lineOf({ pieces, finding, class: classes }) {
  const text = pieces.map(([kind, piece]) => (kind ? h("span", { class: `syntax-${kind}` }, piece) : piece));
  const marks = finding && [
    h("span.remark", finding.message.split("\n")[0]),
    squiggle(pieces.map(([, piece]) => piece).join(""), finding),
  ];
  return h(".line", { class: classes }, h("span.text", text, marks));
}

/** The line again, unseen but for a wavy line under the finding's columns. */
function squiggle(text, { column, end_column: end }) {
  const from = column ? column - 1 : Math.max(0, text.search(/\S/));
  const word = column ? /^[$?\w]+|^./.exec(text.slice(from))?.[0] : text.slice(from);
  const under = end > column ? text.slice(from, end - 1) : word;
  return h("span.squiggle", text.slice(0, from), h("u", under || " "));
}
