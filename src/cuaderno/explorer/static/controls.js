// The side panel. Its sliders are made from the sampler's own list of fields.

import { byId, html } from "./dom.js";
import { isInForce, language, offeredSources, onChange, setup, state, t, update, viewWrites } from "./state.js";

const FIELDS = ["source", "prompt", "seed", "max_tokens"];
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

/** A control's box, and its slider if it is a number. */
function inputsOf({ name, kind, form, slider: [min, max, step] }) {
  const input = (attributes) => html("input", { "aria-describedby": `${name}-help`, ...attributes });
  const send = (event) => {
    if (!event.target.validity.badInput) set(name, event.target.value.trim());
  };
  if (kind !== "number" && kind !== "integer") {
    return { box: input({ id: name, type: "text", placeholder: form, onchange: send }) };
  }
  return {
    box: input({ id: name, type: "number", step: kind === "integer" ? 1 : "any", oninput: send }),
    slider: input({ id: `${name}-slider`, type: "range", min, max, step, "aria-label": name, oninput: send }),
  };
}

/** Builds one control, and returns the function that brings it up to date. */
function addControl(control) {
  const { name } = control;
  const [min, max] = control.slider;
  const usual = control.default ?? control.fallback;
  const loosest = control.loosest_high ? max : min;
  const { box, slider } = inputsOf(control);
  const turnOff = () => {
    set(name, "");
    box.focus();
  };
  const clear = html("button", { class: "quiet", onclick: turnOff }, "×");
  const help = html("p", { id: `${name}-help` });
  const inputs = slider ? [box, clear, slider] : [clear, box];
  const row = html("div", { class: "control" }, html("label", { for: name }, name), inputs, help);
  byId(control.common ? "common" : "rare").append(row);

  return (settings) => {
    const value = settings[name];
    const halfTyped = box.validity.badInput; // such as a lone "-"
    if (box.value !== (value ?? "") && !halfTyped) box.value = value ?? "";
    box.disabled = !isInForce(control, settings);
    clear.disabled = value === undefined;
    clear.setAttribute("aria-label", t("page.turn_off", { name }));
    row.classList.toggle("off", value === undefined && usual === null);
    help.textContent = control[language()];
    if (!slider) return;
    box.placeholder = usual ?? t("page.off");
    slider.value = value ?? usual ?? loosest;
    slider.disabled = box.disabled;
  };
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
  byId("chat-field").hidden = state.source !== "model";
  byId("chat").checked = Boolean(state.chat);
  byId("prompt").disabled = state.source === "lesson";
  byId("prompt").placeholder = state.source === "lesson" ? setup.example.prompt : "";
  for (const name of FIELDS) {
    if (byId(name).value !== state[name]) byId(name).value = state[name];
  }
  const sourceNames = {
    lesson: t("page.lesson"),
    ngram: t(setup.own_notes ? "page.ngram_own" : "page.ngram_samples"),
    model: setup.model,
  };
  for (const option of byId("source").options) {
    option.textContent = sourceNames[option.value];
    option.disabled = option.value === "lesson" && viewWrites(state.view);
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
  byId("prompt").maxLength = setup.limits.prompt_characters;
  byId("max_tokens").max = setup.limits.new_tokens;
  for (const name of FIELDS) byId(name).addEventListener("input", (event) => update({ [name]: event.target.value }));
  byId("chat").addEventListener("change", (event) => update({ chat: event.target.checked ? "1" : "" }));
  for (const name of SIDES) {
    byId("sides").append(html("button", { id: `side-${name}`, onclick: () => update({ side: name }) }));
  }
  const presets = Object.entries({ reset: {}, ...setup.presets });
  const refreshers = [...presets.map(addPreset), ...setup.controls.map(addControl)];

  onChange(() => {
    byId("settings").hidden = state.view === "notebook";
    byId("dials").hidden = state.view === "attention";
    refreshFields();
    refreshSides();
    for (const refresh of refreshers) refresh(state[editedSide()]);
  });
}
