// Writing a text, looking at each token's alternatives, and branching from one.

import { timeline } from "./charts.js";
import { byId, html, tableHead, tableRow, visible } from "./dom.js";
import { saveJson } from "./exports.js";
import { generate } from "./server.js";
import { onChange, pathOf, request, startsAnotherText, state, t, textOf, update } from "./state.js";
import { endingOf, TokenList } from "./tokens.js";

const BRANCH_LABEL_TOKENS = 14;

/** Each branch has all its `steps` from the prompt on; those before `from` are its `parent`'s. */
let branches = [];
let current = null; // the branch on show
let writing = null; // the AbortController of the text being written
let stepAt = () => -1; // from an x on the timeline to a step
const list = new TokenList(byId("tokens"), showSelection);

export const writtenSteps = () => current?.steps ?? [];

/** Goes on writing `branch`, starting with the token `choice` if there is one. */
async function write(branch, choice) {
  writing?.abort();
  const controller = new AbortController();
  writing = controller;
  const body = { ...request(), path: pathOf(branch.steps), max_tokens: Number(state.max_tokens), choice };
  Object.assign(branch, { settings: body.settings, seed: body.seed, finish: undefined });
  open(branch);
  let frame = 0;
  const catchUp = () => {
    frame = 0;
    if (current !== branch) return;
    list.addSteps(branch.steps.slice(list.tokens.length));
    drawTimeline();
  };
  branch.finish = await generate(body, controller.signal, (steps) => {
    branch.steps.push(...steps);
    frame ||= requestAnimationFrame(catchUp); // however fast tokens come, the page is touched once a frame
  });
  if (writing === controller) writing = null;
  const wroteNothing = branch.steps.length === branch.from;
  if (wroteNothing) branches = branches.filter((other) => other !== branch);
  if (current !== branch) return;
  const selected = choice === undefined ? list.selected : branch.from;
  open(branches.includes(branch) ? branch : branch.parent, selected);
}

function newBranch(parent, from, choice) {
  const branch = { parent, from, steps: parent?.steps.slice(0, from) ?? [] };
  branches.push(branch);
  write(branch, choice);
}

/** Marks where `branch` leaves its parent, and where its children leave it. */
function markForks(branch) {
  for (const other of branches) {
    const related = other === branch || other.parent === branch;
    if (related && other.parent) list.tokens[other.from]?.classList.add("fork");
  }
}

function footerOf(branch) {
  if (!branch) return t("page.text_hint");
  return writing ? "" : endingOf(branch.steps, branch.finish);
}

function open(branch, selected = -1) {
  current = branch;
  const scrolled = list.element.scrollTop;
  list.reset(state.prompt);
  list.addSteps(writtenSteps());
  markForks(branch);
  list.element.scrollTop = scrolled;
  list.select(selected);
  byId("ending").textContent = footerOf(branch);
  byId("stop").disabled = !writing;
  byId("go-on").disabled = Boolean(writing) || !branch || ["end", "blocked"].includes(branch.finish);
  byId("save-run").disabled = !branch;
  byId("branches").replaceChildren(tree(null));
  showSelection();
}

function tree(parent) {
  const children = branches.filter((branch) => branch.parent === parent);
  if (!children.length) return "";
  const items = children.map((branch) => html("li", {}, branchButton(branch), tree(branch)));
  return html("ul", {}, items);
}

function branchButton(branch) {
  const opening = textOf(branch.steps.slice(branch.from, branch.from + BRANCH_LABEL_TOKENS)).trim();
  const label = `${branch.from + 1}: ${opening || "…"}`;
  const show = () => {
    open(branch, branch.parent ? branch.from : -1);
    byId("branches").querySelector('[aria-pressed="true"]').focus(); // the tree was built anew, without this button
  };
  return html("button", { class: "plain", "aria-pressed": String(branch === current), onclick: show }, label);
}

function drawTimeline() {
  if (state.view === "text") stepAt = timeline(byId("timeline"), writtenSteps(), list.selected);
}

function showSelection() {
  const position = list.selected;
  const step = writtenSteps()[position];
  drawTimeline();
  byId("see-choice").disabled = !step;
  byId("alternatives").hidden = !step;
  if (!step) {
    byId("alternatives-hint").textContent = t("page.text_hint");
    return;
  }
  const bits = step.entropy.toFixed(2);
  byId("alternatives-hint").textContent = t("page.alternatives_hint", { position: position + 1, bits });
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
    if (!wasDrawn) newBranch(current, position, option.token);
  };
  const button = html("button", { "aria-pressed": String(wasDrawn), onclick: take }, visible(option.text, 20));
  const probability = option.probability ? option.probability.toFixed(3) : t("lab.cut");
  return tableRow(button, [option.model_probability.toFixed(3), probability]);
}

function save() {
  const { source, prompt, chat } = request();
  const described = branches.map(({ parent, from, steps, settings, seed, finish }) => ({
    parent: parent ? branches.indexOf(parent) : null,
    from,
    settings,
    seed,
    finish_reason: finish ?? null,
    text: textOf(steps),
    steps,
  }));
  saveJson("run", { source, prompt, chat, shown: branches.indexOf(current), branches: described });
}

export function start() {
  byId("write").addEventListener("click", () => newBranch(null, 0));
  byId("go-on").addEventListener("click", () => write(current));
  byId("stop").addEventListener("click", () => writing?.abort());
  byId("see-choice").addEventListener("click", () =>
    update({ view: "choice", path: current.steps.slice(0, list.selected) }),
  );
  byId("timeline").addEventListener("click", (event) => {
    list.select(stepAt(event.clientX - byId("timeline").getBoundingClientRect().left));
    showSelection();
  });
  byId("save-run").addEventListener("click", save);
  onChange((changes) => {
    if (startsAnotherText(changes)) {
      writing?.abort();
      writing = null;
      branches = [];
      open(null);
    } else if (state.view === "text" && !("a" in changes)) {
      // A slider changes nothing that is already written, so moving one redraws nothing.
      open(current, list.selected);
    }
  });
}
