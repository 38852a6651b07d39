// The chosen note, with a place in it lit up.

import { byId, html, scrollWithin } from "./dom.js";
import { drafts } from "./drafts.js";
import { messageOf } from "./notices.js";
import { block, trail, words } from "./prose.js";
import { latestOnly, request } from "./server.js";
import { PASTED, shortName } from "./shelf.js";
import { language, state, t } from "./state.js";

const PIXELS_ABOVE_EVIDENCE = 70;
const pane = byId("note-text");

/** The note on show: the server's answer, or `error`. `marks` has an element for each piece of it. */
export const reader = { name: null, stamp: null, error: null, remarks: null, marks: [] };
let lit = null; // a place that the server gave
let onRead;

export const aboutNote = () => (state.note === PASTED ? { text: drafts.pasted } : { note: state.note });

const squeezed = (text) => text.replace(/\s+/g, "");

/** Only the headings that are not open above are written. */
function headingsOf(headings, open) {
  const isOpen = (depth) => JSON.stringify(headings.slice(0, depth + 1)) === JSON.stringify(open.slice(0, depth + 1));
  const isReturn = (depth) => depth === headings.length - 1 && open.length > headings.length;
  const element = (heading, depth) => html("h3", { "data-depth": Math.min(depth, 2) }, words(heading));
  return headings.map((heading, depth) => (isOpen(depth) && !isReturn(depth) ? null : element(heading, depth)));
}

function sectionOf({ headings, pieces }, open) {
  const section = html("div", {}, headingsOf(headings, open));
  const lastHeading = section.lastChild;
  if (!pieces.length && lastHeading) reader.marks.push({ text: lastHeading.textContent, element: lastHeading });
  let paragraph = null;
  for (const piece of pieces) {
    if (piece.opens || paragraph?.tagName !== "P") {
      paragraph = block(piece, html("span", { class: "line" }, String(piece.line)));
      section.append(paragraph);
    }
    const element = html("span", {}, piece.code ?? words(piece.shown));
    paragraph.append(element, " ");
    reader.marks.push({ line: piece.line, text: piece.text, element });
  }
  return section;
}

/** A long sentence may have been quoted in part. */
function elementsOf(place) {
  const isIn = (mark, piece) =>
    (mark.line ?? piece.line) === piece.line && squeezed(mark.text).includes(squeezed(piece.text));
  return place.pieces.map((piece) => reader.marks.find((mark) => isIn(mark, piece))?.element);
}

export function refreshReader() {
  const place = lit?.note === reader.name ? lit : null;
  const elements = place && !reader.error ? elementsOf(place) : [];
  for (const element of pane.querySelectorAll(".lit")) element.classList.remove("lit");
  for (const element of elements) element?.classList.add("lit");
  byId("trail").replaceChildren(
    ...trail(state.note ? shortName(state.note) : t("page.choose_a_note"), place?.headings ?? []),
  );
  byId("pasted").hidden = state.note !== PASTED;
  const changed = elements.includes(undefined) ? t("page.evidence_gone") : "";
  byId("note-problem").textContent = messageOf(reader.error) || changed || (reader.remarks?.[language()] ?? "");
}

function scrollToLit() {
  const first = pane.querySelector(".lit");
  if (!first) return;
  pane.scrollTop = 0;
  scrollWithin(pane, first, PIXELS_ABOVE_EVIDENCE);
  scrollWithin(pane, [...pane.querySelectorAll(".lit")].at(-1), pane.clientHeight / 2);
  scrollWithin(pane, first, PIXELS_ABOVE_EVIDENCE);
}

/** Reads the chosen note from the disk. */
export const readNote = latestOnly(async () => {
  const name = state.note;
  const isAnother = name !== reader.name;
  const hasText = name !== PASTED || drafts.pasted.trim();
  if (isAnother) pane.replaceChildren();
  const found = name && hasText ? await request("note", aboutNote()).catch((error) => ({ error })) : {};
  if (name !== state.note) return;
  const { sections = [], stamp = null, error = null, remarks = null } = found;
  Object.assign(reader, { name, stamp, error, remarks, marks: [] });
  const scrolled = isAnother ? 0 : pane.scrollTop;
  const elements = sections.map((section, index) => sectionOf(section, sections[index - 1]?.headings ?? []));
  pane.replaceChildren(html("div", {}, elements));
  pane.scrollTop = scrolled;
  refreshReader();
  if (isAnother) scrollToLit();
  onRead();
});

/** If the place is in another note, it shows once that has been read. Null puts the light out. */
export function light(place) {
  lit = place && { ...place, note: place.note ?? PASTED };
  refreshReader();
  scrollToLit();
}

export const start = (listener) => (onRead = listener);
