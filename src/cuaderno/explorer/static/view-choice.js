// One distribution: its bars, its cumulative curve, and each stage.

import { bars, cumulative } from "./charts.js";
import { byId, html, tableHead, tableRow, visible } from "./dom.js";
import { ask, latestOnly } from "./server.js";
import { language, onChange, pathOf, request, setup, state, t, textOf, update } from "./state.js";

const CONTEXT_CHARACTERS = 70;
const MOST_BARS = 12;
let drawsSoFar = 0; // added to the seed, so that each press of the button draws anew

function show(found) {
  const choices = found.perplexity.toFixed(found.perplexity < 100 ? 1 : 0);
  byId("bits").textContent = t("page.bits", { bits: found.entropy.toFixed(3) });
  byId("choices").textContent = t("lab.choices", { choices });
  byId("kept").textContent = t("page.kept", { kept: found.stages.at(-1).kept, total: found.vocabulary });
  const notes = [...found.notes];
  if (found.draws) notes.push(`${t("lab.empirical")}: ${found.draws.entropy.toFixed(3)}.`);
  byId("notes").textContent = notes.join(" ");
  bars(byId("bars"), found.tokens.slice(0, MOST_BARS), found.draws);
  cumulative(byId("curve"), found.cumulative);
  showStages(found);
}

function stageCell(probability) {
  return probability ? probability.toFixed(3) : html("td", { class: "out" }, t("lab.cut"));
}

function tokenRow(token) {
  const cells = [String(token.token), ...Object.values(token.stages).map(stageCell)];
  return tableRow(visible(token.text, 24), cells, { class: token.probability ? undefined : "out" });
}

function showStages({ stages, tokens }) {
  const names = stages.map(({ name }) => (name === "model" ? t("lab.model") : name));
  const entropies = tableRow(t("lab.entropy"), ["", ...stages.map((stage) => stage.entropy.toFixed(3))]);
  const kept = tableRow(t("lab.kept"), ["", ...stages.map((stage) => String(stage.kept))]);
  byId("stages").replaceChildren(
    tableHead([t("lab.token"), "id", ...names]),
    html("tbody", {}, tokens.map(tokenRow)),
    html("tfoot", {}, entropies, kept),
  );
}

const refresh = latestOnly(async (draw = false) => {
  const seed = Number(state.seed) + drawsSoFar;
  drawsSoFar = draw ? drawsSoFar + 1 : 0;
  const found = await ask("look", { ...request(), path: pathOf(state.path), lang: language(), draw, seed });
  if (found && state.view === "choice") show(found);
});

export function start() {
  byId("draw").addEventListener("click", () => refresh(true));
  byId("to-prompt").addEventListener("click", () => update({ path: [] }));
  onChange(() => {
    if (state.view !== "choice") return;
    const text = state.source === "lesson" ? setup.example.prompt : state.prompt + textOf(state.path);
    const tail = text.length > CONTEXT_CHARACTERS ? `…${text.slice(-CONTEXT_CHARACTERS)}` : text;
    byId("context").textContent = text ? t("page.after", { text: tail }) : t("page.at_start");
    byId("to-prompt").hidden = !state.path.length;
    refresh();
  });
}
