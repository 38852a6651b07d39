// One distribution: its bars, its cumulative curve, and each stage.

import { bars, cumulative } from "./charts.js";
import { byId, html, tableHead, tableRow, visible } from "./dom.js";
import { ask, latestOnly } from "./server.js";
import { language, onChange, pathOf, request, setup, state, t, update } from "./state.js";

const CONTEXT_CHARACTERS = 70;
let drawsSoFar = 0;

function show(found) {
  const choices = found.perplexity.toFixed(found.perplexity < 100 ? 1 : 0);
  byId("bits").textContent = t("page.bits", { bits: found.entropy.toFixed(3) });
  byId("choices").textContent = t("lab.choices", { choices });
  byId("kept").textContent = t("page.kept", { kept: found.stages.at(-1).kept, total: found.vocabulary });
  const drawn = found.draws ? [`${t("lab.empirical")}: ${found.draws.entropy.toFixed(3)}.`] : [];
  byId("notes").textContent = [...found.notes, ...drawn].join(" ");
  bars(byId("bars"), found.tokens.slice(0, 12), found.draws);
  cumulative(byId("curve"), found.cumulative);

  const cell = (p) => (p ? p.toFixed(3) : html("td", { class: "out" }, t("lab.cut")));
  const row = (token) => tableRow(visible(token.text, 24), [String(token.token), ...Object.values(token.stages).map(cell)], { class: token.probability ? undefined : "out" });
  byId("stages").replaceChildren(
    tableHead([t("lab.token"), "id", ...found.stages.map(({ name }) => (name === "model" ? t("lab.model") : name))]),
    html("tbody", {}, found.tokens.map(row)),
    html("tfoot", {},
      tableRow(t("lab.entropy"), ["", ...found.stages.map((stage) => stage.entropy.toFixed(3))]),
      tableRow(t("lab.kept"), ["", ...found.stages.map((stage) => String(stage.kept))])),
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
    const text = state.source === "lesson" ? setup.example.prompt : state.prompt + state.path.map((step) => step.text).join("");
    const tail = (text.length > CONTEXT_CHARACTERS ? "…" : "") + text.slice(-CONTEXT_CHARACTERS);
    byId("context").textContent = text ? t("page.after", { text: tail }) : t("page.at_start");
    byId("to-prompt").hidden = !state.path.length;
    refresh();
  });
}
