// The tree of reasons for a result. A branch is built when it is first opened.

import { fill, h } from "../lib/dom.js";
import { plural, sentence } from "../lib/format.js";
import { address } from "../lib/routes.js";
import { arrowKeys, badge, button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { condition, fact, placeLink } from "./evidence.js";

const OPEN_LEVELS = 3;
const PAGE = 20;

export function tree(root) {
  const built = new Map();

  function branch(node, depth) {
    const causes = node.because ?? [];
    const head = fact(node);
    const grounds = groundsOf(node, depth);
    if (!causes.length && !grounds.length) {
      const element = h(".reason", { tabindex: -1 }, head);
      built.set(node, { element });
      return h("li", element);
    }
    const list = h("ul");
    const element = h("summary.reason", icon("next"), head);
    const details = h("details", { ontoggle: () => details.open && open(0) }, element);
    let listed = 0;
    const more = h("li.more");
    function open(wanted) {
      if (!list.parentNode) details.append(h(".grounds", grounds), list);
      const upTo = Math.min(causes.length, Math.max(wanted, listed, PAGE));
      more.remove();
      while (listed < upTo) list.append(branch(causes[listed++], depth + 1));
      const left = causes.length - listed;
      if (left) list.append(fill(more, button(`Show more of ${plural(left, "other")}`, showMore)));
      details.open = true;
    }
    function showMore() {
      const next = causes[listed];
      open(listed + 5 * PAGE);
      built.get(next).element.focus();
    }
    built.set(node, { element, open });
    if (depth < OPEN_LEVELS) open(0);
    return h("li", details);
  }

  /** Opens the way to `wanted`, and moves the focus there. */
  function reveal(wanted) {
    const path = pathTo(root, wanted);
    path.slice(0, -1).forEach((node, index) => built.get(node).open(node.because.indexOf(path[index + 1]) + 1));
    built.get(wanted).element.focus({ focusVisible: true });
  }

  return { element: arrowKeys(h("ul.tree", branch(root, 0)), ".reason"), reveal };
}

function pathTo(node, wanted) {
  if (node === wanted) return [node];
  for (const cause of node.because ?? []) {
    const rest = pathTo(cause, wanted);
    if (rest) return [node, ...rest];
  }
  return null;
}

function groundsOf({ rule, id, kind, conditions = [], withdrawn, omitted, note }, depth) {
  const alone = depth > 0 && id && kind === "result" && [" · ", h("a", { href: address("why", { id }) }, "Explain this alone")];
  return [
    depth > 0 && withdrawn && h("p", badge("withdrawn", "warning"), " ", withdrawn),
    depth > 0 && note && h("p.muted", sentence(note)),
    rule && h("p.muted", "By rule ", h("b", rule.name), rule.rule_set && ` of ${rule.rule_set}`, rule.file && [" at ", placeLink(rule)], alone),
    ...conditions.map((held) => condition({ ...held, rule_set: rule?.rule_set })),
    omitted > 0 && h("p.muted", `Not listed: ${plural(omitted, "more member")}.`),
  ].filter(Boolean);
}
