// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button.primary", {href, onclick}, ...children)`. Children that are null or false are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS(SVG, tag), classes, rest);
}

function build(element, classes, rest) {
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (absent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
    else if (name === "style") place(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, rest);
}

function absent(value) {
  return value === null || value === undefined || value === false;
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (!absent(child)) element.append(child);
  return element;
}

/** Sets styles through the object model, which the Content-Security-Policy allows. */
export function place(element, styles) {
  for (const [name, value] of Object.entries(styles)) {
    element.style.setProperty(name, typeof value === "number" ? `${value}px` : value);
  }
}

/** Leaves equal text alone, so that what the user has selected survives a refresh. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Changes only what differs, so focus and selection stay. Not for children that have listeners. */
export function refresh(element, ...children) {
  const next = fill(element.cloneNode(), children);
  if (!next.isEqualNode(element)) patch(element, next);
}

function patch(old, next) {
  const [olds, nexts] = [[...old.childNodes], [...next.childNodes]];
  nexts.forEach((node, index) => {
    const was = olds[index];
    if (!was) old.append(node);
    else if (was.isEqualNode(node)) return;
    else if (node instanceof Element && was.cloneNode().isEqualNode(node.cloneNode())) patch(was, node);
    else was.replaceWith(node);
  });
  for (const extra of olds.slice(nexts.length)) extra.remove();
}

export function mark(element, attribute, value) {
  if (value) element.setAttribute(attribute, value);
  else element.removeAttribute(attribute);
}

let ids = 0;

export function uniqueId() {
  return `id-${++ids}`;
}
