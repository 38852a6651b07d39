// The address holds all that the person has chosen and written, so a reload or a link brings it back.
// Short choices are in its query. Long ones, and the written texts, are in its fragment, which no server is sent.

import { PageError, showError } from "./notices.js";
import { DEFAULTS, offeredSources, onChange, setup, state, update, USUAL_SIDE_B } from "./state.js";

const LONGEST_IN_QUERY = 1500;
const LEAST_INTERVAL_MS = 150; // browsers limit how often the address may change
const works = {}; // by name: {save, restore}
let scheduled = null;

/** Has the address keep what `save` gives, unless that is null. `restore` gets it when the page opens. */
export const keepInAddress = (name, save, restore) => (works[name] = { save, restore });

function encode(value) {
  const bytes = new TextEncoder().encode(JSON.stringify(value));
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function decode(text) {
  const binary = atob(text.replaceAll("-", "+").replaceAll("_", "/"));
  return JSON.parse(new TextDecoder().decode(Uint8Array.from(binary, (character) => character.charCodeAt(0))));
}

/** Side B's settings start with "b.", and a bare "b" says that its usual ones do not apply. */
function readChoices(given) {
  if (given.has("b")) state.b = {};
  for (const [key, value] of given) {
    const side = key.startsWith("b.") ? "b" : "a";
    const name = key.replace(/^b\./, "");
    if (Object.hasOwn(DEFAULTS, key)) state[key] = value;
    else if (setup.controls.some((control) => control.name === name)) state[side] = { ...state[side], [name]: value };
  }
}

function choices() {
  const changed = Object.keys(DEFAULTS).filter((key) => state[key] !== DEFAULTS[key]);
  const entries = [...changed.map((key) => [key, state[key]]), ...Object.entries(state.a)];
  if (state.b === USUAL_SIDE_B) return entries;
  return [...entries, ["b", ""], ...Object.entries(state.b).map(([name, value]) => [`b.${name}`, value])];
}

function currentAddress() {
  const isShort = ([, value]) => value.length <= LONGEST_IN_QUERY;
  const query = new URLSearchParams(choices().filter(isShort));
  const long = choices().filter((entry) => !isShort(entry));
  const saved = Object.entries(works).map(([name, work]) => [name, work.save()]);
  const kept = [...saved, ["long", long.length ? long : null]].filter(([, value]) => value !== null);
  const fragment = kept.length ? `#${encode(Object.fromEntries(kept))}` : "";
  return `${location.pathname}${query.size ? `?${query}` : ""}${fragment}`;
}

export function writeAddress() {
  clearTimeout(scheduled);
  scheduled = null;
  history.replaceState({ view: state.view }, "", currentAddress());
}

export function writeAddressSoon() {
  scheduled ??= setTimeout(writeAddress, LEAST_INTERVAL_MS);
}

/** Goes to another view, as a step that Back undoes. */
export function navigate(changes) {
  if (changes.view !== state.view) {
    writeAddress();
    history.pushState(null, "");
  }
  update(changes);
  writeAddress();
}

/** `showView` is called when Back or Forward leads to a view. All that was written since stays. */
export function start(showView) {
  readChoices(new URLSearchParams(location.search));
  try {
    const kept = location.hash ? decode(location.hash.slice(1)) : {};
    readChoices(new URLSearchParams(kept.long ?? []));
    for (const [name, work] of Object.entries(works)) if (kept[name]) work.restore(kept[name]);
  } catch {
    showError("address", PageError.of("page.damaged_link"));
  }
  if (!offeredSources().includes(state.source)) state.source = "lesson";

  onChange(writeAddressSoon);
  addEventListener("popstate", (event) => {
    if (event.state) return showView(event.state.view);
    // Another link was pasted, which differs only in its fragment, so the browser did not load it.
    clearTimeout(scheduled);
    location.reload();
  });
}
