// Saving charts and runs, and copying the command or the Python that does the same.

import { byId, html, svg } from "./dom.js";
import { ask } from "./server.js";
import { request, state, t } from "./state.js";

const PAINT = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size"];

function save(name, type, content) {
  const address = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href: address, download: `cuaderno-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(address), 10_000);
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
  const prompt = state.prompt + (writes ? "" : state.path.map((step) => step.text).join(""));
  const recipes = await ask("recipe", { ...request(), prompt, max_tokens: writes ? Number(state.max_tokens) : null });
  if (!recipes) return;
  await navigator.clipboard.writeText(recipes[form]);
  byId("status").textContent = t("page.copied");
  setTimeout(() => (byId("status").textContent = ""), 1500);
}

export function start() {
  for (const button of document.querySelectorAll("[data-save]")) button.addEventListener("click", () => saveSvg(byId(button.dataset.save)));
  for (const button of document.querySelectorAll("[data-copy]")) button.addEventListener("click", () => copyRecipe(button.dataset.copy));
}
