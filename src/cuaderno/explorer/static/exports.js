// Saving charts and runs, and copying the command or the Python that does the same.

import { all, byId, html, svg } from "./dom.js";
import { ask } from "./server.js";
import { request, state, t, textOf } from "./state.js";

const DOWNLOAD_START_MS = 10_000; // the browser must have begun by then
const COPIED_NOTICE_MS = 1500;
const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size"];

function save(name, type, content) {
  const address = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href: address, download: `cuaderno-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), DOWNLOAD_START_MS);
}

export const saveJson = (name, value) => save(`${name}.json`, "application/json", JSON.stringify(value, null, 2));

/** A copy that carries its own colours, since it leaves the stylesheet behind. */
function saveSvg(chart) {
  const copy = chart.cloneNode(true);
  const originals = chart.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, index) => {
    const style = getComputedStyle(originals[index]);
    for (const name of PAINT) element.setAttribute(name, style.getPropertyValue(name));
  });
  const fill = getComputedStyle(chart.closest(".card")).backgroundColor;
  copy.prepend(svg("rect", { width: "100%", height: "100%", fill }));
  copy.setAttribute("width", chart.clientWidth);
  save(`${chart.id}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}

async function copyRecipe(form) {
  const writes = state.view === "text";
  const prompt = writes ? state.prompt : state.prompt + textOf(state.path);
  const recipes = await ask("recipe", { ...request(), prompt, max_tokens: writes ? Number(state.max_tokens) : null });
  if (!recipes) return;
  await navigator.clipboard.writeText(recipes[form]);
  byId("status").textContent = t("page.copied");
  setTimeout(() => (byId("status").textContent = ""), COPIED_NOTICE_MS);
}

export function start() {
  for (const button of all("[data-save]")) button.addEventListener("click", () => saveSvg(byId(button.dataset.save)));
  for (const button of all("[data-copy]")) button.addEventListener("click", () => copyRecipe(button.dataset.copy));
}
