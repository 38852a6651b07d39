// The list of notes, which follows the disk.

import { byId, html } from "./dom.js";
import { latestOnly, request } from "./server.js";
import { state, t } from "./state.js";

export const PASTED = "/"; // stands for the pasted note; no file has this name
const LISTED_AT_ONCE = 200; // more are added as the list is scrolled
const LEAST_PAUSE_MS = 2000;
const PAUSE_FOR_EACH_MS = 20; // of a look, so that a huge folder does not keep the server busy

let notes = []; // {name, searchable}
let matching = [];
let version = null;
let nextLook;
let listeners;

const searchable = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** "Transmission Control Protocol" is also found as "tcp". */
const initials = (name) => (shortName(name).match(/(?<!\p{L})\p{Lu}/gu) ?? []).join("");

/** Without its folder and ".md". */
export const shortName = (name) =>
  name === PASTED ? t("page.pasted_note") : name.split("/").at(-1).replace(/\.md$/, "");

function item(name) {
  const folder = html("span", { class: "hint" }, name.split("/").slice(0, -1).join(" / "));
  const attributes = { class: "plain", "data-note": name, onclick: () => listeners.onChoose(name) };
  return html("li", {}, html("button", attributes, shortName(name), folder));
}

/** Those that have every word typed, in any case and with or without accents. */
function showList() {
  const wanted = searchable(byId("note-search").value).split(/\s+/);
  matching = notes.filter((note) => wanted.every((word) => note.searchable.includes(word)));
  const listed = matching.slice(0, Math.max(LISTED_AT_ONCE, byId("note-list").children.length));
  byId("note-list").replaceChildren(...listed.map((note) => item(note.name)));
  markChosen();
}

function listMoreNearTheEnd({ target: list }) {
  if (list.scrollTop + 2 * list.clientHeight < list.scrollHeight) return;
  const more = matching.slice(list.children.length, list.children.length + LISTED_AT_ONCE);
  list.append(...more.map((note) => item(note.name)));
  markChosen();
}

export function markChosen() {
  const buttons = byId("note-list").querySelectorAll("button");
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.note === state.note);
  byId("paste-note").setAttribute("aria-pressed", state.note === PASTED);
  byId("note-count").textContent = t("page.note_count", { shown: matching.length, total: notes.length });
}

/** It goes on looking for as long as the view is in sight. */
export const look = latestOnly(async () => {
  clearTimeout(nextLook);
  if (state.view !== "notebook" || document.hidden) return;
  const started = performance.now();
  const note = state.note && state.note !== PASTED ? state.note : null;
  const found = await request("notes", { version, note }).catch(() => null); // anything that the person does will say why
  const isFirst = version === null && found;
  if (found?.names) {
    version = found.version;
    notes = found.names.map((name) => ({ name, searchable: searchable(`${name} ${initials(name)}`) }));
    showList();
    if (!state.note && notes.length === 1) listeners.onOnlyNote(notes[0].name);
  }
  if (found && note) listeners.onStamp(note, found.stamp);
  const pause = Math.max(LEAST_PAUSE_MS, PAUSE_FOR_EACH_MS * (performance.now() - started));
  nextLook = setTimeout(look, isFirst ? 0 : pause); // the first answer is the server's last look, which may be old
});

/** `onStamp` is told the stamp that the chosen note has on the disk. */
export function start(given) {
  listeners = given;
  byId("note-search").addEventListener("input", showList);
  byId("note-list").addEventListener("scroll", listMoreNearTheEnd);
  byId("note-search").addEventListener("keydown", (event) => {
    if (event.key === "Enter") byId("note-list").querySelector("button")?.click();
  });
  byId("paste-note").addEventListener("click", () => {
    listeners.onChoose(PASTED);
    byId("pasted").focus();
  });
  document.addEventListener("visibilitychange", () => look());
  addEventListener("focus", () => look());
}
