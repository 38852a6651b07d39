// One distribution: its bars, its cumulative curve, and each stage.

import { bars, cumulative } from "./charts.js";
import { byId, html, reveal, tableHead, tableRow, visible } from "./dom.js";
import { copyRecipe } from "./exports.js";
import { asSeed } from "./numbers.js";
import { ask, latestOnly } from "./server.js";
import { aboutUnknownWords, language, onChange, promptInPanel, settingsOf, setup, state, t, update } from "./state.js";
import { pathOf, textOf } from "./text.js";

const CONTEXT_CHARACTERS = 70;
const MOST_BARS = 12;
let drawsSoFar = 0; // added to the seed, so that each press of the button draws anew

function show(found) {
  const choices = found.perplexity.toFixed(found.perplexity < 100 ? 1 : 0);
  byId("bits").textContent = t("page.bits", { bits: found.entropy.toFixed(3) });
  byId("choices").textContent = t("lab.choices", { choices });
  byId("kept").textContent = t("page.kept", { kept: found.stages.at(-1).kept, total: found.vocabulary });
  byId("unknown-words").textContent = aboutUnknownWords(found.unknown_words);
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
  const cells = [String(token.token), token.logit?.toFixed(2) ?? "−∞", ...Object.values(token.stages).map(stageCell)];
  return tableRow(visible(token.text, 24), cells, { class: token.probability ? undefined : "out" });
}

function showStages({ stages, tokens }) {
  const translated = { model: t("lab.model"), constraint: t("page.constraint").toLowerCase() };
  const names = stages.map(({ name }) => translated[name] ?? name);
  const entropies = tableRow(t("lab.entropy"), ["", "", ...stages.map((stage) => stage.entropy.toFixed(3))]);
  const kept = tableRow(t("lab.kept"), ["", "", ...stages.map((stage) => String(stage.kept))]);
  byId("stages").replaceChildren(
    tableHead([t("lab.token"), "id", "logit", ...names]),
    html("tbody", {}, tokens.map(tokenRow)),
    html("tfoot", {}, entropies, kept),
  );
}

/** The prompt in the panel, or the place in a written text that is being followed. */
async function place() {
  if (!state.followed) return { origin: promptInPanel(), steps: [] };
  const { text, position } = state.followed;
  await text.read();
  if (!text.isRead) throw text.error;
  return { origin: text.origin, steps: text.steps.slice(0, position) };
}

async function question() {
  const { origin, steps } = await place();
  const text = [...(origin.source === "lesson" ? setup.example.prompt : origin.prompt + textOf(steps))];
  const tail = (text.length > CONTEXT_CHARACTERS ? "…" : "") + text.slice(-CONTEXT_CHARACTERS).join("");
  byId("context").textContent = tail ? t("page.after", { text: tail }) : t("page.at_start");
  return { ...origin, path: pathOf(steps), settings: settingsOf("a") };
}

const refresh = latestOnly(async (draw = false) => {
  const earlierDraws = drawsSoFar;
  drawsSoFar = draw ? drawsSoFar + 1 : 0;
  const found = await ask("look", async () => {
    const seed = draw ? asSeed(state.seed) + earlierDraws : null;
    return { ...(await question()), lang: language(), draw, seed };
  });
  // What is on show after an error belongs to earlier settings. It keeps its place, so that the page does not jump.
  byId("distribution").classList.toggle("outdated", !found);
  if (found && state.view === "choice") show(found);
});

export function start() {
  byId("draw").addEventListener("click", () => refresh(true));
  byId("to-prompt").addEventListener("click", () => update({ followed: null }));
  for (const form of ["command", "python"]) {
    byId(`copy-choice-${form}`).addEventListener("click", () => copyRecipe(form, question));
  }
  onChange((changes) => {
    if (state.view !== "choice") return;
    byId("to-prompt").hidden = !state.followed;
    if ("a" in changes) reveal(byId("reading"), byId("bars"));
    refresh();
  });
}
