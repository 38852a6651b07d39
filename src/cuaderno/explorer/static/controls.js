// The side panel. Its dials are made from the sampler's own list of fields.

import { addDial } from "./dials.js";
import { byId, html } from "./dom.js";
import { language, offeredSources, onChange, setup, sourceName, state, t, update, viewWrites } from "./state.js";

const FIELDS = ["source", "prompt", "seed", "max_tokens", "constraint_kind", "constraint_text"];
const SIDES = ["a", "b"];
const editedSide = () => (state.view === "pair" ? state.side : "a");
const asText = (settings) => Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value)]));

/** An empty value turns the setting off. */
function set(name, value) {
  const settings = { ...state[editedSide()] };
  delete settings[name];
  if (value !== "") settings[name] = value;
  update({ [editedSide()]: settings });
}

/** Builds one preset's button, and returns the function that brings it up to date. */
function addPreset([name, settings]) {
  const button = html("button", { id: `preset-${name}`, onclick: () => update({ [editedSide()]: asText(settings) }) });
  byId("presets").append(button);
  return (current) => {
    button.textContent = t(`page.${name}`);
    button.setAttribute("aria-pressed", JSON.stringify(asText(settings)) === JSON.stringify(current));
  };
}

function refreshFields() {
  const source = state.view === "attention" ? "model" : state.source;
  const isShown = {
    source: state.view !== "attention",
    prompt: source !== "lesson",
    chat: source === "model",
    seed: state.view !== "attention",
    max_tokens: viewWrites(state.view),
    constraint_kind: state.view === "text",
    constraint_text: state.view === "text" && state.constraint_kind !== "",
  };
  for (const [name, shown] of Object.entries(isShown)) byId(name).closest("label").hidden = !shown;
  byId("chat").checked = Boolean(state.chat);
  for (const name of FIELDS) {
    if (byId(name).value !== state[name]) byId(name).value = state[name];
  }
  for (const option of byId("source").options) {
    option.textContent = sourceName(option.value);
    option.disabled = option.value === "lesson" && viewWrites(state.view);
  }
  if (state.constraint_kind) {
    byId("constraint-label").textContent = t(`page.${state.constraint_kind}_label`);
    byId("constraint_text").placeholder = setup.strings[`page.${state.constraint_kind}_example`]?.[language()] ?? "";
  }
}

function refreshSides() {
  byId("sides").hidden = state.view !== "pair";
  for (const name of SIDES) {
    byId(`side-${name}`).textContent = t("page.editing", { side: name.toUpperCase() });
    byId(`side-${name}`).setAttribute("aria-pressed", name === editedSide());
  }
}

export function start() {
  byId("source").append(...offeredSources().map((value) => html("option", { value })));
  for (const name of FIELDS) byId(name).addEventListener("input", (event) => update({ [name]: event.target.value }));
  byId("chat").addEventListener("change", (event) => update({ chat: event.target.checked ? "1" : "" }));
  for (const name of SIDES) {
    byId("sides").append(html("button", { id: `side-${name}`, onclick: () => update({ side: name }) }));
  }
  const presets = Object.entries({ reset: {}, ...setup.presets });
  const refreshers = [...presets.map(addPreset), ...setup.controls.map((control) => addDial(control, set))];

  onChange(() => {
    byId("settings").hidden = state.view === "notebook" || (state.view === "attention" && !setup.model);
    byId("dials").hidden = state.view === "attention";
    refreshFields();
    refreshSides();
    for (const refresh of refreshers) refresh(state[editedSide()]);
  });
}
