// A note's words on the page: paragraphs, lists, code and maths. All of it is built from nodes, never from markup.

import { html, mathml } from "./dom.js";

const MATH_TAGS = new Set(
  `math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover mmultiscripts mprescripts
  mtable mtr mtd mpadded mphantom mstyle menclose`.split(/\s+/),
);
const MATH_ATTRIBUTES = new Set(
  `display displaystyle scriptlevel mathvariant stretchy symmetric largeop movablelimits form lspace rspace minsize
  maxsize accent accentunder linethickness width height depth columnspan rowspan notation`.split(/\s+/),
);
const MATH_STYLES = /^(text-align|justify-items|padding(-\w+)?|border(-\w+)?)$/; // what lays out a matrix or a box

function mathOf(node) {
  if (typeof node === "string") return node;
  const [tag, { style = "", ...attributes }, ...children] = node;
  const allowed = Object.entries(attributes).filter(([name]) => MATH_ATTRIBUTES.has(name));
  const element = mathml(MATH_TAGS.has(tag) ? tag : "mrow", Object.fromEntries(allowed), children.map(mathOf));
  for (const declaration of style.split(";")) {
    const [property, value] = declaration.split(":").map((part) => part.trim());
    if (MATH_STYLES.test(property)) element.style.setProperty(property, value);
  }
  return element;
}

function formula({ latex, mathml: tree }) {
  const kind = tree[1].display === "block" ? "formula displayed" : "formula";
  return html("span", { class: kind, title: latex }, mathOf(tree));
}

/** `shown` is a text, or a list of texts and formulas. */
export const words = (shown) => [shown].flat().map((part) => (typeof part === "string" ? part : formula(part)));

/** A paragraph, an item of a list or a block of code, holding `content`. */
export function block({ code, depth, marker }, content) {
  if (code !== undefined) return html("pre", {}, content);
  const bullet = marker ? html("span", { class: "marker" }, marker === "-" ? "•" : marker) : null;
  const paragraph = html("p", { class: depth ? "item" : undefined }, bullet, content);
  paragraph.style.setProperty("--depth", depth);
  return paragraph;
}

/** A note's name and the headings that lead to a place in it. */
export function trail(name, headings) {
  const crumbs = [...(name ? [name] : []), ...headings].map(words);
  return crumbs.flatMap((crumb, index) => (index ? [" › ", ...crumb] : crumb));
}
