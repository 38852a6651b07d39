// Starts the page, and looks after what all the views share: the language, the theme and the tabs.

import { unlock } from "./access.js";
import * as address from "./address.js";
import * as controls from "./controls.js";
import { all, byId } from "./dom.js";
import * as exporting from "./exports.js";
import * as notices from "./notices.js";
import { language, onChange, setup, state, t, update, viewWrites } from "./state.js";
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
  for (const element of all("[data-placeholder]")) element.placeholder = t(element.dataset.placeholder);
  for (const element of all(".shades")) element.replaceChildren(...keyToShades());
  byId("language").lang = otherLanguage();
}

/** The changes that lead to a view. The lesson's five words cannot write a text. */
function towards(view) {
  if (!Object.hasOwn(VIEWS, view)) return { view: "choice" };
  const needsAModel = viewWrites(view) && state.source === "lesson";
  return needsAModel ? { view, source: setup.model ? "model" : "ngram", followed: state.followed } : { view };
}

function refresh(changes) {
  if ("lang" in changes) translate();
  else if ("view" in changes) notices.clearErrors();
  document.documentElement.dataset.theme = state.theme;
  byId("theme").setAttribute("aria-pressed", isDark());
  for (const button of all("[data-view]")) {
    const active = button.dataset.view === state.view;
    byId(button.dataset.view).hidden = !active;
    button.ariaCurrent = active ? "page" : null;
  }
}

Object.assign(setup, await unlock());
onChange(refresh);
for (const part of [notices, controls, exporting, ...Object.values(VIEWS)]) part.start();
address.start((view) => update(towards(view)));
for (const button of all("[data-view]")) {
  button.addEventListener("click", () => address.navigate(towards(button.dataset.view)));
}
byId("language").addEventListener("click", () => update({ lang: otherLanguage() }));
byId("theme").addEventListener("click", () => update({ theme: isDark() ? "light" : "dark" }));

// The charts are drawn at their real size, so they are drawn again when the width changes.
// A phone's keyboard changes only the height.
let resizing;
let width = innerWidth;
addEventListener("resize", () => {
  if (innerWidth === width) return;
  width = innerWidth;
  clearTimeout(resizing);
  resizing = setTimeout(() => update({}), RESIZE_DELAY_MS);
});

update({ lang: state.lang, ...towards(state.view) });
address.writeAddress();
document.body.classList.add("ready");
