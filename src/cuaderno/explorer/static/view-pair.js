// Two settings on the same prompt and seed: the token at which they part, and their entropy on the same contexts.

import { keepInAddress } from "./address.js";
import { byId, reveal } from "./dom.js";
import { described, saveJson } from "./exports.js";
import { messageOf } from "./notices.js";
import { describeSettings, onChange, promptInPanel, settingsOf, state, t } from "./state.js";
import { orderInPanel, Text } from "./text.js";
import { endingOf, TokenList } from "./tokens.js";

const EMPTY_LINE = "\u00a0"; // keeps its height, so that the cards do not jump
const SIDES = ["a", "b"];
const lists = SIDES.map((side) => new TokenList(byId(`tokens-${side}`)));
let pair = null; // {texts, settings, seed, isWriting}: the two on show, and what they were written with

const stepsOf = (text) => (text?.isRead ? text.steps : []);

function footerOf(text) {
  if (text?.isEmpty && !text.error && !pair.isWriting) return t("page.not_written");
  if (!text || text.isWriting || !stepsOf(text).length) return EMPTY_LINE;
  return endingOf(text.steps, text.finish);
}

/** Where the two first differ; -1 if they agree for as long as both go on. */
function partingOf([first, second]) {
  return first.findIndex((step, index) => second[index] && second[index].token !== step.token);
}

function partingNote(parting, steps) {
  if (parting >= 0) return t("page.parted", { position: parting + 1 });
  const count = Math.min(...steps.map((each) => each.length));
  if (!count || pair.isWriting) return "";
  return t(pair.texts.every((text) => text.finish === "end") ? "page.same" : "page.same_so_far", { count });
}

/**
 * Each side's mean over its own text would compare the texts as much as the settings. So both are measured at every
 * context that either text reached.
 */
function entropyNote(parting, [first, second]) {
  if (!first.length || !second.length || pair.isWriting) return "";
  const shared = parting < 0 ? Math.min(first.length, second.length) : parting + 1;
  const contexts = [...first, ...second.slice(shared)];
  const [a, b] = SIDES.map(
    (_, side) => contexts.reduce((sum, step) => sum + step.entropies[side], 0) / contexts.length,
  );
  return t("page.same_contexts", { count: contexts.length, a: a.toFixed(2), b: b.toFixed(2) });
}

/** Whether the panel no longer has what wrote the pair. */
function isOutdated() {
  const { fingerprint, ...origin } = pair.texts[0].origin;
  const inPanel = [promptInPanel(), SIDES.map(settingsOf), state.seed];
  return JSON.stringify([origin, pair.settings, pair.seed]) !== JSON.stringify(inPanel);
}

function refresh() {
  const steps = SIDES.map((_, index) => stepsOf(pair?.texts[index]));
  const parting = partingOf(steps);
  SIDES.forEach((side, index) => {
    const text = pair?.texts[index];
    const settings = pair ? pair.settings[index] : settingsOf(side);
    lists[index].addSteps(steps[index].slice(lists[index].tokens.length));
    lists[index].tokens[parting]?.classList.add("parting");
    byId(`title-${side}`).textContent = `${side.toUpperCase()}: ${describeSettings(settings)}`;
    byId(`ending-${side}`).textContent = footerOf(text);
    byId(`error-${side}`).textContent = messageOf(text?.error);
  });
  byId("parting").textContent = pair ? partingNote(parting, steps) : "";
  byId("pair-entropy").textContent = pair ? entropyNote(parting, steps) : "";
  byId("pair-hint").textContent = t(pair && isOutdated() ? "page.pair_outdated" : "page.pair_hint");
  byId("stop-both").disabled = !pair?.isWriting;
  byId("save-pair").disabled = !steps.some((each) => each.length);
}

function showAnew() {
  for (const list of lists) list.reset(pair?.texts[0].origin.prompt ?? state.prompt);
  refresh();
}

function stop() {
  if (pair) pair.isWriting = false;
  for (const text of pair?.texts ?? []) text.stop();
}

async function writeBoth() {
  stop();
  const orders = SIDES.map(orderInPanel);
  const settings = orders.map((order) => order.settings);
  const texts = SIDES.map(() => Object.assign(new Text(promptInPanel()), { compared: settings }));
  const written = { texts, settings, seed: state.seed, isWriting: true };
  pair = written;
  showAnew();
  reveal(byId("pair-texts"));
  // In turn, so that each has the model's cache to itself.
  for (const [index, text] of texts.entries()) {
    if (written.isWriting) await text.write(orders[index], refresh);
  }
  written.isWriting = false;
  refresh();
  for (const list of lists) list.scrollTo(partingOf(texts.map(stepsOf)));
}

async function readBoth() {
  for (const text of pair?.texts ?? []) {
    if (!text.isRead && !text.error) await text.read();
  }
  refresh();
}

function save() {
  if (!pair?.texts.some((text) => !text.isEmpty)) return null;
  const { texts, settings, seed } = pair;
  return { settings, seed, texts: texts.map((text) => ({ origin: text.origin, ...text.saved() })) };
}

function restore({ texts, settings: [a, b], seed }) {
  const settings = [{ ...a }, { ...b }];
  const restored = SIDES.map((_, index) => Text.restored(texts[index], texts[index].origin));
  for (const text of restored) text.compared = settings;
  pair = { texts: restored, settings, seed, isWriting: false };
}

export function start() {
  keepInAddress("pair", save, restore);
  byId("write-both").addEventListener("click", writeBoth);
  byId("stop-both").addEventListener("click", stop);
  byId("save-pair").addEventListener("click", () => saveJson("pair", pair.texts.map(described)));
  onChange((changes) => {
    if (state.view !== "pair") return;
    if ("view" in changes || "lang" in changes || !pair) showAnew();
    readBoth();
  });
}
