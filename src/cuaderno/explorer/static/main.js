// Starts the page, and looks after what all the views share: the language, the theme and the tabs.

import * as controls from "./controls.js";
import { all, byId } from "./dom.js";
import * as exporting from "./exports.js";
import { ask } from "./server.js";
import { language, onChange, readAddress, setup, state, t, update, viewWrites } from "./state.js";
import { keyToShades } from "./tokens.js";
import * as attention from "./view-attention.js";
import * as choice from "./view-choice.js";
import * as notebook from "./view-notebook.js";
import * as pair from "./view-pair.js";
import * as text from "./view-text.js";

const VIEWS = { choice, text, pair, attention, notebook };
const RESIZE_DELAY_MS = 100;
const otherLanguage = () => (language() === "es" ? "en" : "es");
const isDark = () => (state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);

function translate() {
  document.documentElement.lang = language();
  document.title = `Cuaderno Vivo · ${t("page.tagline")}`;
  for (const element of all("[data-text]")) element.textContent = t(element.dataset.text);
  for (const element of all("[data-label]")) element.setAttribute("aria-label", t(element.dataset.label));
  for (const element of all(".shades")) element.replaceChildren(...keyToShades());
  byId("language").lang = otherLanguage();
}

/** The lesson's five words cannot write a text, and only the open model has attention. */
function sourceFor(view) {
  if (view === "attention" && setup.model && !text.writtenSteps().length) return "model";
  return viewWrites(view) && state.source === "lesson" ? "ngram" : state.source;
}

function go(view) {
  const source = sourceFor(view);
  byId("error").textContent = "";
  update(source === state.source ? { view } : { view, source });
}

function refresh(changes) {
  if ("lang" in changes) translate();
  document.documentElement.dataset.theme = state.theme;
  byId("theme").setAttribute("aria-pressed", isDark());
  for (const button of all("[data-view]")) {
    const active = button.dataset.view === state.view;
    byId(button.dataset.view).hidden = !active;
    button.ariaCurrent = active ? "page" : null;
  }
}

Object.assign(setup, await ask("setup"));
readAddress();
onChange(refresh);
for (const part of [controls, exporting, ...Object.values(VIEWS)]) part.start();
for (const button of all("[data-view]")) button.addEventListener("click", () => go(button.dataset.view));
byId("language").addEventListener("click", () => update({ lang: otherLanguage() }));
byId("theme").addEventListener("click", () => update({ theme: isDark() ? "light" : "dark" }));

// The charts are drawn at their real size, so they are drawn again when it changes.
let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(() => update({}), RESIZE_DELAY_MS);
});

const view = Object.hasOwn(VIEWS, state.view) ? state.view : "choice";
update({ lang: state.lang, view, source: sourceFor(view) });
document.body.classList.add("ready");
