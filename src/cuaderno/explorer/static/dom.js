// Making elements. Children are always added as nodes or text, never parsed as HTML.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** A token as a label in which spaces and line breaks can be seen. */
export function visible(text, longest = Infinity) {
  const shown = [...text.replaceAll(" ", "·").replaceAll("\n", "↵").replaceAll("\t", "⇥").replace(/[\p{Cc}\p{Bidi_Control}]/gu, "�")];
  return shown.length > longest ? `${shown.slice(0, longest - 1).join("")}…` : shown.join("") || "∅";
}

export const tableHead = (names) => html("thead", {}, html("tr", {}, names.map((name) => html("th", { scope: "col" }, name))));

export const tableRow = (name, cells, attributes = {}) =>
  html("tr", attributes, html("th", { scope: "row" }, name), cells.map((cell) => (cell.tagName === "TD" ? cell : html("td", {}, cell))));
