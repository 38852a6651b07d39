// What the person has chosen, and the labels in their language.

/** The choices that are plain text, each as it starts. */
export const DEFAULTS = {
  view: "choice",
  source: "lesson",
  prompt: "",
  chat: "",
  seed: "1",
  max_tokens: "64",
  constraint_kind: "",
  constraint_text: "",
  layer: "",
  head: "",
  task: "ask",
  note: "",
  question: "",
  method: "",
  lang: "",
  theme: "",
};
export const USUAL_SIDE_B = { temperature: "1.5" };
const listeners = [];

/** What the server's `setup` gave: labels, controls, presets, limits and what is on offer. */
export const setup = { strings: {} };

/**
 * `a` and `b` are the two sets of sampler settings, as text, and `side` is the one being edited.
 * `followed` is the place in a written text, {text, position}, that "The choice" shows in place of the prompt.
 */
export const state = { ...DEFAULTS, a: {}, b: USUAL_SIDE_B, side: "a", followed: null };

export function language() {
  if (["en", "es"].includes(state.lang)) return state.lang;
  return navigator.language.startsWith("es") ? "es" : "en";
}

/** Translates a label and fills in its {placeholders}. Python's formats, as in {bits:.2f}, are ignored. */
export function t(key, values = {}, lang = language()) {
  const text = setup.strings[key]?.[lang] ?? key;
  return text.replace(/\{(\w+)[^}]*\}/g, (_, name) => values[name]);
}

export const offeredSources = () => (setup.model ? ["lesson", "ngram", "model"] : ["lesson", "ngram"]);

export function sourceName(source) {
  if (source === "model") return setup.model ?? t("page.open_model");
  if (source === "lesson") return t("page.lesson");
  return t(setup.own_notes ? "page.ngram_own" : "page.ngram_samples");
}

export const viewWrites = (view) => view === "text" || view === "pair";

export const onChange = (listener) => listeners.push(listener);

export const changesPrompt = (changes) => "source" in changes || "prompt" in changes || "chat" in changes;

export function update(changes) {
  if (changesPrompt(changes)) changes = { followed: null, ...changes };
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}

/** Some controls only tune another, as xtc_threshold does xtc_probability, and count only while it is on. */
export const isInForce = (control, settings) => !control.needs.length || control.needs.some((name) => name in settings);

/** A side's settings that are in force. */
export function settingsOf(side) {
  const settings = state[side];
  const active = setup.controls.filter((control) => control.name in settings && isInForce(control, settings));
  return Object.fromEntries(active.map(({ name }) => [name, settings[name]]));
}

export function describeSettings(settings) {
  const each = Object.entries(settings).map(([name, value]) => `${name} ${value}`);
  return each.join(", ") || t("lab.pure");
}

export const aboutUnknownWords = (words) => (words.length ? t("page.unknown_words", { words: words.join(", ") }) : "");

/** What a text starts from, as the panel has it now. */
export const promptInPanel = (source = state.source) => ({
  source,
  prompt: state.prompt,
  chat: source === "model" && Boolean(state.chat),
});
