// Two settings on the same prompt and seed, and the token at which they part.

import { byId } from "./dom.js";
import { saveJson } from "./exports.js";
import { generate } from "./server.js";
import { onChange, request, settingsOf, startsAnotherText, state, t } from "./state.js";
import { endingOf, TokenList } from "./tokens.js";

const sides = ["a", "b"].map((name) => ({ name, list: new TokenList(byId(`tokens-${name}`)), steps: [] }));
let writing = null;

function refresh() {
  const [first, second] = sides.map((side) => side.steps);
  const parting = first.findIndex((step, index) => second[index] && second[index].token !== step.token);
  for (const { name, list, steps, finish } of sides) {
    const settings = Object.entries(settingsOf(name)).map(([key, value]) => `${key} ${value}`);
    const entropy = (steps.reduce((sum, step) => sum + step.entropy, 0) / steps.length).toFixed(2);
    byId(`title-${name}`).textContent = `${name.toUpperCase()}: ${settings.join(", ") || t("lab.pure")}`;
    byId(`ending-${name}`).textContent = steps.length && finish !== undefined ? `${endingOf(steps, finish)} ${t("page.mean_bits", { bits: entropy })}` : "\u00a0";
    list.tokens[parting]?.classList.add("parting");
  }
  byId("parting").textContent = parting >= 0 ? t("page.parted", { position: parting + 1 }) : first.length && !writing ? t("page.same") : "";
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
  const controller = (writing = new AbortController());
  refresh();
  for (const side of sides) { // in turn, so that both have the model's cache to themselves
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

export function start() {
  byId("write-both").addEventListener("click", writeBoth);
  byId("stop-both").addEventListener("click", () => writing?.abort());
  byId("save-pair").addEventListener("click", () => saveJson("pair", sides.map(({ request, steps, finish }) => ({ ...request, finish_reason: finish ?? null, steps }))));
  onChange((changes) => {
    // A text written with other settings would no longer match its title.
    if (startsAnotherText(changes) || ["a", "b", "seed"].some((name) => name in changes)) clear();
    refresh();
  });
}
