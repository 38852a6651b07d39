// Making elements. Children are always added as nodes or text, never parsed as HTML.

export const byId = (id) => document.getElementById(id);
export const all = (selector) => document.querySelectorAll(selector);

/** An attribute such as "onclick" is a listener. Children may be nested in arrays, and empty ones are left out. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const mathml = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/1998/Math/MathML", tag), attributes, children);

/** On a narrow screen the parts of a view are stacked, so a result may be out of sight of what caused it. */
export function reveal(...elements) {
  if (!matchMedia("(max-width: 760px)").matches) return;
  for (const element of elements.toReversed()) element.scrollIntoView({ block: "nearest" }); // the first one wins
}

/** Scrolls `box` alone, and not the page, until `element` is in sight with `margin` pixels above it. */
export function scrollWithin(box, element, margin) {
  const [inner, outer] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - margin;
}

/** A token as a label in which spaces and line breaks can be seen. */
export function visible(text, longest = Infinity) {
  if (!text) return "∅";
  const marked = text
    .replaceAll(" ", "·")
    .replaceAll("\n", "↵")
    .replaceAll("\t", "⇥")
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, "�"); // these would be invisible, or reorder the text around them
  const characters = [...marked];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join("")}…` : marked;
}

export function tableHead(names) {
  const cells = names.map((name) => html("th", { scope: "col" }, name));
  return html("thead", {}, html("tr", {}, cells));
}

/** Each of `cells` is a ready <td>, or the content of one. */
export function tableRow(name, cells, attributes = {}) {
  const asCell = (cell) => (cell.tagName === "TD" ? cell : html("td", {}, cell));
  return html("tr", attributes, html("th", { scope: "row" }, name), cells.map(asCell));
}
