// What the person has chosen, which the address mirrors, and the labels in their language.

const DEFAULTS = {
  view: "choice",
  source: "lesson",
  prompt: "",
  chat: "",
  seed: "1",
  max_tokens: "64",
  lang: "",
  theme: "",
};
const LONGEST_PROMPT_IN_ADDRESS = 1500;
const ADDRESS_DELAY_MS = 150; // browsers limit how often the address may change
const listeners = [];
let pendingAddress;

/** What the server's `setup` gave: labels, controls, presets, limits and what is on offer. */
export const setup = { strings: {} };

/**
 * `a` and `b` are the two sets of sampler settings, as text, and `side` is the one being edited.
 * `path` holds the generated steps that "The choice" follows.
 */
export const state = { ...DEFAULTS, a: {}, b: { temperature: "1.5" }, side: "a", path: [] };

export function language() {
  if (["en", "es"].includes(state.lang)) return state.lang;
  return navigator.language.startsWith("es") ? "es" : "en";
}

/** Translates a label and fills in its {placeholders}. Python's formats, as in {bits:.2f}, are ignored. */
export function t(key, values = {}) {
  const text = setup.strings[key]?.[language()] ?? key;
  return text.replace(/\{(\w+)[^}]*\}/g, (_, name) => values[name]);
}

export const offeredSources = () => (setup.model ? ["lesson", "ngram", "model"] : ["lesson", "ngram"]);

export const viewWrites = (view) => view === "text" || view === "pair";

export const onChange = (listener) => listeners.push(listener);

export const startsAnotherText = (changes) => "source" in changes || "prompt" in changes || "chat" in changes;

export function update(changes) {
  if (startsAnotherText(changes)) changes = { path: [], ...changes };
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
  clearTimeout(pendingAddress);
  pendingAddress = setTimeout(writeAddress, ADDRESS_DELAY_MS);
}

/** Some controls only tune another, as xtc_threshold does xtc_probability, and count only while it is on. */
export const isInForce = (control, settings) => !control.needs.length || control.needs.some((name) => name in settings);

/** A side's settings that are in force. */
export function settingsOf(side) {
  const settings = state[side];
  const active = setup.controls.filter((control) => control.name in settings && isInForce(control, settings));
  return Object.fromEntries(active.map(({ name }) => [name, settings[name]]));
}

/** The fields that every request about a text has. */
export const request = (side = "a") => ({
  source: state.source,
  prompt: state.prompt,
  chat: state.source === "model" && Boolean(state.chat),
  settings: settingsOf(side),
  seed: Number(state.seed),
});

export const pathOf = (steps) => steps.map((step) => [step.token, step.probability]);

export const textOf = (steps) => steps.map((step) => step.text).join("");

/** In the address, side B's settings start with "b.", and a bare "b" says that its defaults do not apply. */
export function readAddress() {
  const given = new URLSearchParams(location.search);
  if (given.has("b")) state.b = {};
  for (const [key, value] of given) {
    const side = key.startsWith("b.") ? "b" : "a";
    const name = key.replace(/^b\./, "");
    if (Object.hasOwn(DEFAULTS, key)) state[key] = value;
    else if (setup.controls.some((control) => control.name === name)) state[side][name] = value;
  }
  if (!offeredSources().includes(state.source)) state.source = "lesson";
}

function writeAddress() {
  const query = new URLSearchParams();
  for (const [key, usual] of Object.entries(DEFAULTS)) {
    if (state[key] !== usual && state[key].length <= LONGEST_PROMPT_IN_ADDRESS) query.append(key, state[key]);
  }
  for (const [name, value] of Object.entries(state.a)) query.append(name, value);
  if (state.view === "pair") {
    query.append("b", "");
    for (const [name, value] of Object.entries(state.b)) query.append(`b.${name}`, value);
  }
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
}
