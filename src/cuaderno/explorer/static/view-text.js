// Writing a text, looking at each token's alternatives, and branching from one.

import { navigate } from "./address.js";
import { childrenOf, remove, show, tree, undoRemoval } from "./branches.js";
import { timeline } from "./charts.js";
import { byId, html, reveal, scrollWithin, tableHead, tableRow, visible } from "./dom.js";
import { copyRecipe, described, saveJson } from "./exports.js";
import { messageOf } from "./notices.js";
import { describeSettings, offeredSources, onChange, promptInPanel, settingsOf, sourceName } from "./state.js";
import { aboutUnknownWords, state, t, update } from "./state.js";
import { isSameDraw, orderInPanel, pathOf, Text, textOf } from "./text.js";
import { endingOf, keyToMarks, percent, TokenList } from "./tokens.js";

const BRANCH_LABEL_TOKENS = 14;
const PROMPT_LABEL_CHARACTERS = 30;
let failure = null; // of the latest attempt to write, which may have left no text to hold it
let stepAt = () => -1; // from an x on the timeline to a step
const list = new TokenList(byId("tokens"), chooseToken);

const shownSteps = () => (tree.shown?.isRead ? tree.shown.steps : []);

function originInPanel() {
  const constraint = { constraint_kind: state.constraint_kind, constraint_text: state.constraint_text };
  return { ...promptInPanel(), ...(state.constraint_kind ? constraint : {}) };
}

/** Goes on writing `text`, starting with the token `choice` if there is one. */
async function write(text, choice = undefined) {
  const shownBefore = tree.shown;
  for (const other of tree.texts) other.stop();
  let frame = 0;
  const catchUp = () => {
    frame = 0;
    if (tree.shown !== text) return;
    list.addSteps(text.steps.slice(list.tokens.length));
    drawTimeline();
    showMadeWith();
  };
  // However fast tokens come, the page is touched once a frame.
  const writing = text.write(orderInPanel("a"), () => (frame ||= requestAnimationFrame(catchUp)), choice);
  if (!tree.texts.includes(text)) tree.texts.push(text);
  open(text);
  reveal(byId("written"));
  await writing;

  const wasShown = tree.shown === text;
  const selected = choice !== undefined && wasShown && list.selected < 0 ? text.from : list.selected;
  if (text.isEmpty) {
    remove(text);
    if (wasShown && tree.texts.includes(shownBefore)) show(shownBefore);
  }
  if (wasShown) failure = text.error ?? (text.finish === "blocked" && text.isEmpty ? "blocked" : null);
  draw(selected);
}

async function open(text, selected = -1) {
  failure = null;
  show(text);
  draw(selected);
  if (!text || text.isRead) return;
  await text.read();
  if (tree.shown === text) draw(selected);
}

/** The texts that came in the address, the one on show first. */
async function readAll() {
  for (const text of new Set([tree.shown, ...tree.texts])) {
    if (!text || text.isRead || text.error) continue;
    await text.read();
    draw(list.selected);
  }
}

function draw(selected) {
  const text = tree.shown;
  const steps = shownSteps();
  const scrolled = list.element.scrollTop;
  list.reset(text?.origin.prompt ?? state.prompt);
  list.addSteps(steps);
  markForks(text);
  list.element.scrollTop = scrolled;
  list.select(selected);

  const isBusy = tree.texts.some((each) => each.isWriting);
  byId("stop").disabled = !isBusy;
  byId("go-on").disabled = isBusy || !steps.length || ["end", "blocked"].includes(text.finish);
  for (const id of ["save-run", "copy-run-command", "copy-run-python"]) byId(id).disabled = !steps.length;
  byId("remove").disabled = !text;
  byId("undo").hidden = !tree.removed.length;
  byId("text-error").textContent = failure === "blocked" ? t("page.blocked") : messageOf(failure ?? text?.error);
  byId("ending").textContent = footerOf(text);
  byId("marks").replaceChildren(...(text?.origin.constraint_kind && steps.length ? keyToMarks(steps) : []));
  byId("branches").replaceChildren(branchList(null));
  if (text) scrollWithin(byId("branches"), byId("branches").querySelector('[aria-pressed="true"]'), 0);
  showMadeWith();
  showSelection();
}

/** Marks where `text` leaves its parent, and where its children leave it. */
function markForks(text) {
  for (const other of tree.texts) {
    const related = other === text || other.parent === text;
    if (related && other.parent) list.tokens[other.from]?.classList.add("fork");
  }
}

function footerOf(text) {
  if (!text) return t("page.text_hint");
  if (!text.isRead) return text.error ? "" : t("page.reading");
  return text.isWriting ? "" : endingOf(text.steps, text.finish);
}

/** The panel may have moved on since the text was written, so the text says what made it. */
function showMadeWith() {
  const steps = shownSteps();
  byId("made-with").parentElement.hidden = !steps.length;
  if (!steps.length) return;
  const { fingerprint, ...origin } = tree.shown.origin;
  const changes = steps.filter((step, index) => !index || !isSameDraw(step.draw, steps[index - 1].draw));
  const draws = changes.map((step) => {
    const made = `${describeSettings(step.draw.settings)}, ${t("run.seed", step.draw)}`;
    return step === steps[0] ? made : t("page.from_token", { position: steps.indexOf(step) + 1, made });
  });
  byId("made-with").textContent =
    `${sourceName(origin.source)}: ${draws.join("; ")}. ${aboutUnknownWords(tree.shown.unknownWords)}`;
  const drawInPanel = { settings: settingsOf("a"), seed: Number(state.seed) };
  byId("take-settings").hidden = isSameDraw([origin, steps.at(-1).draw], [originInPanel(), drawInPanel]);
}

function takeSettings() {
  const { source, prompt, chat, constraint_kind = "", constraint_text = state.constraint_text } = tree.shown.origin;
  const { settings, seed } = shownSteps().at(-1).draw;
  const model = offeredSources().includes(source) ? { source, chat: chat ? "1" : "" } : {};
  update({ ...model, prompt, constraint_kind, constraint_text, a: settings, seed: String(seed) });
}

function branchList(parent) {
  const items = childrenOf(parent).map((text) => html("li", {}, branchButton(text), branchList(text)));
  return items.length ? html("ul", {}, items) : "";
}

function branchButton(text) {
  const opening = textOf(text.steps.slice(text.from, text.from + BRANCH_LABEL_TOKENS)).trim() || "…";
  const characters = [...text.origin.prompt];
  const tail =
    (characters.length > PROMPT_LABEL_CHARACTERS ? "…" : "") + characters.slice(-PROMPT_LABEL_CHARACTERS).join("");
  const lead = html("span", { class: "hint" }, text.parent ? `${text.from + 1}: ` : `${tail} `);
  const choose = () => {
    open(text, text.parent ? text.from : -1);
    byId("branches").querySelector('[aria-pressed="true"]').focus(); // the list was built anew, without this button
    reveal(byId("written"));
  };
  return html(
    "button",
    { class: "plain", "aria-pressed": String(text === tree.shown), onclick: choose },
    lead,
    opening,
  );
}

function drawTimeline() {
  if (state.view === "text") stepAt = timeline(byId("timeline"), shownSteps(), list.selected);
}

function chooseToken() {
  showSelection();
  reveal(byId("alternatives-card"));
}

function showSelection() {
  const position = list.selected;
  const step = shownSteps()[position];
  drawTimeline();
  byId("see-choice").disabled = !step;
  byId("alternatives").hidden = !step;
  if (!step) {
    byId("alternatives-hint").textContent = t("page.choose_a_token");
    return;
  }
  const hints = [t("page.alternatives_hint", { position: position + 1, bits: step.entropy.toFixed(2) })];
  if (!step.forced) hints.push(t("page.choose_one"));
  if (tree.shown.origin.constraint_kind) {
    hints.push(t(step.forced ? "page.forced_here" : "page.allowed_here", { mass: percent(step.allowed_mass) }));
  }
  byId("alternatives-hint").textContent = hints.join(" ");
  const options = [...step.alternatives];
  if (!options.some((option) => option.token === step.token)) options.push({ ...step, text: step.label });
  const rows = options.map((option) => alternativeRow(option, option.token === step.token, position));
  byId("alternatives").replaceChildren(
    tableHead([t("lab.token"), t("lab.model"), t("page.drawn_from")]),
    html("tbody", {}, rows),
  );
}

function alternativeRow(option, wasDrawn, position) {
  const take = () => {
    list.element.focus();
    if (!wasDrawn) write(new Text(tree.shown.origin, tree.shown, position), option.token);
  };
  const isRuledOut = option.ruled_out && !wasDrawn;
  const attributes = { "aria-pressed": String(wasDrawn), disabled: isRuledOut ? "" : undefined, onclick: take };
  const chance = option.probability ? option.probability.toFixed(3) : t(isRuledOut ? "page.ruled_out" : "lab.cut");
  return tableRow(html("button", attributes, visible(option.text, 20)), [option.model_probability.toFixed(3), chance]);
}

/** The whole distribution, under the settings that drew the token. */
function seeChoice() {
  const followed = { text: tree.shown, position: list.selected };
  navigate({ view: "choice", followed, a: shownSteps()[list.selected].draw.settings });
}

async function save() {
  await readAll();
  const branches = tree.texts.map((text) => ({
    parent: text.parent ? tree.texts.indexOf(text.parent) : null,
    from: text.from,
    ...described(text),
  }));
  const { source, prompt, chat } = tree.shown.origin;
  saveJson("run", { source, prompt, chat, shown: tree.texts.indexOf(tree.shown), branches });
}

/** A recipe takes the tokens up to the last one that was chosen, or drawn with other settings, and draws the rest. */
function recipeOf(text) {
  const { draw: lastDraw, isChosen, tokens } = text.stretches.at(-1);
  const drawn = tokens.length - (isChosen ? 1 : 0);
  return {
    ...text.origin,
    ...lastDraw,
    path: pathOf(text.steps.slice(0, text.steps.length - drawn)),
    max_tokens: drawn,
  };
}

export function start() {
  const actions = {
    write: () => write(new Text(originInPanel())),
    "go-on": () => write(tree.shown),
    stop: () => tree.texts.forEach((text) => text.stop()),
    remove: () => {
      remove(tree.shown);
      open(tree.shown);
    },
    undo: () => {
      undoRemoval();
      open(tree.shown);
    },
    "take-settings": takeSettings,
    "see-choice": seeChoice,
    "save-run": save,
    "copy-run-command": () => copyRecipe("command", () => recipeOf(tree.shown)),
    "copy-run-python": () => copyRecipe("python", () => recipeOf(tree.shown)),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  byId("timeline").addEventListener("click", (event) => {
    list.select(stepAt(event.clientX - byId("timeline").getBoundingClientRect().left));
    chooseToken();
  });
  onChange((changes) => {
    if (state.view !== "text") return;
    // The panel changes nothing that is already written, so typing or sliding there does not draw it again.
    const isOnlyThePanel = Object.keys(changes).length > 0 && !("view" in changes || "lang" in changes);
    if (isOnlyThePanel && tree.shown) return showMadeWith();
    draw(list.selected);
    readAll();
  });
}
