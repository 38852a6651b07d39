// The side panel. Its sliders are made from the sampler's own list of fields.

import { byId, html } from "./dom.js";
import { language, onChange, setup, state, t, update } from "./state.js";

const FIELDS = ["source", "prompt", "seed", "max_tokens"];
const SIDES = ["a", "b"];
const side = () => (state.view === "pair" ? state.side : "a");
const asText = (settings) => Object.fromEntries(Object.entries(settings).map(([name, value]) => [name, String(value)]));

function set(name, value) {
  const { [name]: _, ...others } = state[side()];
  update({ [side()]: value === "" ? others : { ...others, [name]: value } });
}

/** Builds one control, and returns the function that brings it up to date. */
function addControl(control) {
  const { name, kind, needs } = control;
  const [min, max, step] = control.slider;
  const numeric = kind === "number" || kind === "integer";
  const usual = control.default ?? control.fallback;
  const shared = { "aria-describedby": `${name}-help` };
  const send = (event) => event.target.validity.badInput || set(name, event.target.value.trim());
  const box = numeric
    ? html("input", { ...shared, id: name, type: "number", step: kind === "integer" ? 1 : "any", oninput: send })
    : html("input", { ...shared, id: name, type: "text", placeholder: control.form, onchange: send });
  const slider = numeric && html("input", { ...shared, id: `${name}-slider`, type: "range", min, max, step, "aria-label": name, oninput: send });
  const clear = html("button", { class: "quiet", onclick: () => (set(name, ""), box.focus()) }, "×");
  const help = html("p", { id: `${name}-help` });
  const row = html("div", { class: "control" }, html("label", { for: name }, name), numeric ? [box, clear, slider] : [clear, box], help);
  byId(control.common ? "common" : "rare").append(row);

  return (settings) => {
    const value = settings[name];
    if (box.value !== (value ?? "") && !box.validity.badInput) box.value = value ?? "";
    box.disabled = needs.length > 0 && !needs.some((other) => other in settings);
    clear.disabled = value === undefined;
    clear.setAttribute("aria-label", t("page.turn_off", { name }));
    row.classList.toggle("off", value === undefined && usual === null);
    help.textContent = control[language()];
    if (!slider) return;
    box.placeholder = usual ?? t("page.off");
    slider.value = value ?? usual ?? (control.loosest_high ? max : min);
    slider.disabled = box.disabled;
  };
}

export function start() {
  const sources = ["lesson", "ngram", ...(setup.model ? ["model"] : [])];
  byId("source").append(...sources.map((value) => html("option", { value })));
  byId("prompt").maxLength = setup.limits.prompt_characters;
  byId("max_tokens").max = setup.limits.new_tokens;
  for (const name of FIELDS) byId(name).addEventListener("input", (event) => update({ [name]: event.target.value }));
  byId("chat").addEventListener("change", (event) => update({ chat: event.target.checked ? "1" : "" }));

  const presets = Object.entries({ reset: {}, ...setup.presets }).map(([name, settings]) => {
    const button = html("button", { id: `preset-${name}`, onclick: () => update({ [side()]: asText(settings) }) });
    byId("presets").append(button);
    return { name, button, written: JSON.stringify(asText(settings)) };
  });
  byId("sides").append(...SIDES.map((name) => html("button", { id: `side-${name}`, onclick: () => update({ side: name }) })));
  const refreshers = setup.controls.map(addControl);

  onChange(() => {
    byId("settings").hidden = state.view === "notebook";
    byId("dials").hidden = state.view === "attention";
    byId("sides").hidden = state.view !== "pair";
    byId("chat-field").hidden = state.source !== "model";
    byId("chat").checked = Boolean(state.chat);
    byId("prompt").disabled = state.source === "lesson";
    byId("prompt").placeholder = state.source === "lesson" ? setup.example.prompt : "";
    for (const name of FIELDS) if (byId(name).value !== state[name]) byId(name).value = state[name];
    const names = [t("page.lesson"), t(setup.own_notes ? "page.ngram_own" : "page.ngram_samples"), setup.model];
    [...byId("source").options].forEach((option, index) => (option.textContent = names[index]));
    byId("source").options[0].disabled = state.view === "text" || state.view === "pair";
    for (const { name, button, written } of presets) {
      button.textContent = t(`page.${name}`);
      button.setAttribute("aria-pressed", written === JSON.stringify(state[side()]));
    }
    for (const name of SIDES) {
      byId(`side-${name}`).textContent = t("page.editing", { side: name.toUpperCase() });
      byId(`side-${name}`).setAttribute("aria-pressed", name === side());
    }
    for (const refresh of refreshers) refresh(state[side()]);
  });
}
