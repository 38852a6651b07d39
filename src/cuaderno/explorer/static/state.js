// What the person has chosen, which the address mirrors, and the labels in their language.

const DEFAULTS = { view: "choice", source: "lesson", prompt: "", chat: "", seed: "1", max_tokens: "64", lang: "", theme: "" };
const LONGEST_PROMPT_IN_ADDRESS = 1500;
const listeners = [];
let pendingAddress;

export const setup = { strings: {} };

/** `a` and `b` are the two sets of sampler settings, as text. `path` is the generated text that "The choice" follows. */
export const state = { ...DEFAULTS, a: {}, b: { temperature: "1.5" }, side: "a", path: [] };

export const language = () => (["en", "es"].includes(state.lang) ? state.lang : navigator.language.startsWith("es") ? "es" : "en");

export function t(key, values = {}) {
  const text = setup.strings[key]?.[language()] ?? key;
  return text.replace(/\{(\w+)[^}]*\}/g, (_, name) => values[name]);
}

export const onChange = (listener) => listeners.push(listener);

export const startsAnotherText = (changes) => "source" in changes || "prompt" in changes || "chat" in changes;

export function update(changes) {
  if (startsAnotherText(changes)) changes = { path: [], ...changes };
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
  clearTimeout(pendingAddress); // browsers limit how often the address may change
  pendingAddress = setTimeout(writeAddress, 150);
}

/** A side's settings, less the companions whose switch is off. */
export function settingsOf(side) {
  const active = (control) => control.name in state[side] && (!control.needs.length || control.needs.some((name) => name in state[side]));
  return Object.fromEntries(setup.controls.filter(active).map(({ name }) => [name, state[side][name]]));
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

export function readAddress() {
  const given = new URLSearchParams(location.search);
  if (given.has("b")) state.b = {};
  for (const [key, value] of given) {
    const [side, name] = key.startsWith("b.") ? ["b", key.slice(2)] : ["a", key];
    if (Object.hasOwn(DEFAULTS, key)) state[key] = value;
    else if (setup.controls.some((control) => control.name === name)) state[side][name] = value;
  }
  if (!["lesson", "ngram", setup.model && "model"].includes(state.source)) state.source = "lesson";
}

function writeAddress() {
  const changed = Object.keys(DEFAULTS).filter((key) => state[key] !== DEFAULTS[key] && state[key].length <= LONGEST_PROMPT_IN_ADDRESS);
  const second = state.view === "pair" ? [["b", ""], ...Object.entries(state.b).map(([name, value]) => [`b.${name}`, value])] : [];
  const query = new URLSearchParams([...changed.map((key) => [key, state[key]]), ...Object.entries(state.a), ...second]);
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
}
