// A table that can be sorted and is shown a page at a time, so a thousand rows cost no more than ten.

import { h, mark, refresh, setText } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { button, iconButton } from "./controls.js";

const PAGE = 25;

/** A column is {title, cell(row), order(row)?, class?}. The first one names its row. */
export function table(columns, nothing) {
  let [rows, page, sorted, direction] = [[], 0, null, 1];
  const heads = columns.map((column) =>
    h("th", { scope: "col", class: column.class }, column.order ? button(column.title, () => sortBy(column)) : column.title),
  );
  const body = h("tbody");
  const range = h("span");
  const back = iconButton("previous", "Previous page", () => turnTo(page - 1));
  const next = iconButton("next", "Next page", () => turnTo(page + 1));
  const pager = h("footer.pager", range, h(".actions", back, next));

  function sortBy(column) {
    direction = sorted === column ? -direction : column === columns[0] ? 1 : -1;
    sorted = column;
    const word = direction > 0 ? "ascending" : "descending";
    heads.forEach((head, index) => mark(head, "aria-sort", columns[index] === column && word));
    turnTo(0);
  }

  function compare(a, b) {
    const [x, y] = [sorted.order(a), sorted.order(b)];
    return direction * (typeof x === "string" ? x.localeCompare(y, "en", { numeric: true }) : x - y);
  }

  function turnTo(wanted) {
    const pages = Math.max(1, Math.ceil(rows.length / PAGE));
    page = Math.min(Math.max(0, wanted), pages - 1);
    const shown = (sorted ? rows.toSorted(compare) : rows).slice(page * PAGE, (page + 1) * PAGE);
    const cells = (row) =>
      columns.map((column, index) => h(index ? "td" : "th", { class: column.class, scope: !index && "row" }, column.cell(row)));
    refresh(body, rows.length ? shown.map((row) => h("tr", cells(row))) : h("tr", h("td.muted", { colspan: columns.length }, nothing)));
    setText(range, `${count(page * PAGE + 1)} to ${count(page * PAGE + shown.length)} of ${count(rows.length)}`);
    pager.hidden = pages === 1;
    back.setAttribute("aria-disabled", page === 0);
    next.setAttribute("aria-disabled", page === pages - 1);
  }

  return {
    elements: [h(".scroll", h("table", h("thead", h("tr", heads)), body)), pager],
    update(latest, fromTheTop = false) {
      rows = latest;
      turnTo(fromTheTop ? 0 : page);
    },
  };
}
