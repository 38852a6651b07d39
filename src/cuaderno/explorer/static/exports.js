// Saving charts and runs, and copying the command or the Python that does the same.

import { all, byId, html, svg } from "./dom.js";
import { PageError, showError, showStatus } from "./notices.js";
import { ask } from "./server.js";
import { sourceName, t } from "./state.js";
import { textOf } from "./text.js";

const DOWNLOAD_START_MS = 10_000; // the browser must have begun by then
const COPIED_NOTICE_MS = 1500;
const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size"];

function save(name, type, content) {
  const address = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href: address, download: `cuaderno-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), DOWNLOAD_START_MS);
}

export const saveJson = (name, value) => save(`${name}.json`, "application/json", JSON.stringify(value, null, 2));

/** A text with all that made it. If its settings changed along the way, `stretches` has each, and `settings` the last. */
export function described(text) {
  const { fingerprint, ...origin } = text.origin;
  const stretches = text.stretches.map(({ draw, isChosen, tokens }) => ({
    ...draw,
    starts_with_a_choice: Boolean(isChosen),
    tokens: tokens.length,
  }));
  return {
    ...origin,
    model: sourceName(origin.source),
    ...text.steps.at(-1)?.draw,
    stretches,
    finish_reason: text.finish,
    text: textOf(text.steps),
    steps: text.steps.map(({ draw, isChosen, ...step }) => step),
  };
}

/** A copy that carries its own colours, since it leaves the stylesheet behind. */
export function saveSvg(chart, name = chart.id) {
  const copy = chart.cloneNode(true);
  const originals = chart.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, index) => {
    const style = getComputedStyle(originals[index]);
    for (const property of PAINT) element.setAttribute(property, style.getPropertyValue(property));
  });
  const fill = getComputedStyle(chart.closest(".card")).backgroundColor;
  copy.prepend(svg("rect", { width: "100%", height: "100%", fill }));
  copy.setAttribute("width", chart.clientWidth);
  save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}

/** `form` is "command" or "python", and `body` gives the request for it. */
export async function copyRecipe(form, body) {
  const recipes = await ask("recipe", body);
  if (!recipes) return;
  if (recipes[form] === null) return showError("recipe", PageError.of("page.no_command"));
  try {
    await navigator.clipboard.writeText(recipes[form]);
    showStatus(t("page.copied"), COPIED_NOTICE_MS);
  } catch {
    showError("recipe", PageError.of("page.no_clipboard"));
  }
}

export function start() {
  for (const button of all("[data-save]")) button.addEventListener("click", () => saveSvg(byId(button.dataset.save)));
}
