// Two settings on the same prompt and seed, and the token at which they part.

import { byId } from "./dom.js";
import { saveJson } from "./exports.js";
import { generate } from "./server.js";
import { onChange, request, settingsOf, startsAnotherText, state, t } from "./state.js";
import { endingOf, TokenList } from "./tokens.js";

const EMPTY_LINE = "\u00a0"; // keeps its height, so that the cards do not jump
/** A side's `finish` is undefined until it ends, and null if it was stopped. */
const sides = ["a", "b"].map((name) => ({ name, list: new TokenList(byId(`tokens-${name}`)), steps: [] }));
let writing = null; // the AbortController of the texts being written

function titleOf(name) {
  const settings = Object.entries(settingsOf(name)).map(([key, value]) => `${key} ${value}`);
  return `${name.toUpperCase()}: ${settings.join(", ") || t("lab.pure")}`;
}

function footerOf({ steps, finish }) {
  if (!steps.length || finish === undefined) return EMPTY_LINE;
  const meanEntropy = steps.reduce((sum, step) => sum + step.entropy, 0) / steps.length;
  return `${endingOf(steps, finish)} ${t("page.mean_bits", { bits: meanEntropy.toFixed(2) })}`;
}

function partingNote(parting) {
  if (parting >= 0) return t("page.parted", { position: parting + 1 });
  return sides[0].steps.length && !writing ? t("page.same") : "";
}

function refresh() {
  const [first, second] = sides.map((side) => side.steps);
  const parting = first.findIndex((step, index) => second[index] && second[index].token !== step.token);
  for (const side of sides) {
    byId(`title-${side.name}`).textContent = titleOf(side.name);
    byId(`ending-${side.name}`).textContent = footerOf(side);
    side.list.tokens[parting]?.classList.add("parting");
  }
  byId("parting").textContent = partingNote(parting);
  byId("stop-both").disabled = !writing;
  byId("save-pair").disabled = !first.length;
}

function clear() {
  writing?.abort();
  writing = null;
  for (const side of sides) {
    Object.assign(side, { steps: [], finish: undefined });
    side.list.reset(state.prompt);
  }
}

async function writeBoth() {
  clear();
  const controller = new AbortController();
  writing = controller;
  refresh();
  // In turn, so that each has the model's cache to itself.
  for (const side of sides) {
    side.request = { ...request(side.name), max_tokens: Number(state.max_tokens) };
    const finish = await generate(side.request, controller.signal, (steps) => {
      side.steps.push(...steps);
      side.list.addSteps(steps);
      refresh();
    });
    if (writing !== controller) return;
    side.finish = finish;
  }
  writing = null;
  refresh();
  for (const mark of byId("pair").querySelectorAll(".parting")) mark.scrollIntoView({ block: "nearest" });
}

function save() {
  const runs = sides.map((side) => ({ ...side.request, finish_reason: side.finish ?? null, steps: side.steps }));
  saveJson("pair", runs);
}

export function start() {
  byId("write-both").addEventListener("click", writeBoth);
  byId("stop-both").addEventListener("click", () => writing?.abort());
  byId("save-pair").addEventListener("click", save);
  onChange((changes) => {
    // A text written with other settings would no longer match its title.
    if (startsAnotherText(changes) || ["a", "b", "seed"].some((name) => name in changes)) clear();
    refresh();
  });
}
