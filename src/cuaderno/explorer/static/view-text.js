// Writing a text, looking at each token's alternatives, and branching from one.

import { timeline } from "./charts.js";
import { byId, html, tableHead, tableRow, visible } from "./dom.js";
import { saveJson } from "./exports.js";
import { generate } from "./server.js";
import { onChange, pathOf, request, startsAnotherText, state, t, update } from "./state.js";
import { endingOf, TokenList } from "./tokens.js";

/** Each branch has all its `steps` from the prompt on; those before `from` are its `parent`'s. */
let branches = [];
let current = null;
let writing = null;
let stepAt = () => -1;
const list = new TokenList(byId("tokens"), showSelection);

export const writtenSteps = () => current?.steps ?? [];

async function write(branch, choice) {
  writing?.abort();
  const controller = (writing = new AbortController());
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
  if (branch.steps.length === branch.from) branches = branches.filter((other) => other !== branch);
  if (current === branch) open(branches.includes(branch) ? branch : branch.parent, choice === undefined ? list.selected : branch.from);
}

function newBranch(parent, from, choice) {
  const branch = { parent, from, steps: parent?.steps.slice(0, from) ?? [] };
  branches.push(branch);
  write(branch, choice);
}

function open(branch, selected = -1) {
  current = branch;
  const scrolled = list.element.scrollTop;
  list.reset(state.prompt);
  list.addSteps(writtenSteps());
  for (const other of branches) if (other.parent && (other === branch || other.parent === branch)) list.tokens[other.from]?.classList.add("fork");
  list.element.scrollTop = scrolled;
  list.select(selected);
  byId("ending").textContent = !branch ? t("page.text_hint") : writing ? "" : endingOf(branch.steps, branch.finish);
  byId("stop").disabled = !writing;
  byId("go-on").disabled = Boolean(writing) || !branch || ["end", "blocked"].includes(branch.finish);
  byId("save-run").disabled = !branch;
  byId("branches").replaceChildren(tree(null));
  showSelection();
}

function tree(parent) {
  const item = (branch) => {
    const start = branch.steps.slice(branch.from, branch.from + 14).map((step) => step.text).join("").trim();
    const walk = () => {
      open(branch, branch.parent ? branch.from : -1);
      byId("branches").querySelector('[aria-pressed="true"]').focus();
    };
    const button = html("button", { class: "plain", "aria-pressed": String(branch === current), onclick: walk }, `${branch.from + 1}: ${start || "…"}`);
    return html("li", {}, button, tree(branch));
  };
  const children = branches.filter((branch) => branch.parent === parent);
  return children.length ? html("ul", {}, children.map(item)) : "";
}

function drawTimeline() {
  if (state.view === "text") stepAt = timeline(byId("timeline"), writtenSteps(), list.selected);
}

function showSelection() {
  const [position, step] = [list.selected, writtenSteps()[list.selected]];
  drawTimeline();
  byId("see-choice").disabled = byId("alternatives").hidden = !step;
  byId("alternatives-hint").textContent = step ? t("page.alternatives_hint", { position: position + 1, bits: step.entropy.toFixed(2) }) : t("page.text_hint");
  if (!step) return;
  const listed = step.alternatives.some((other) => other.token === step.token);
  const row = (other) => {
    const take = () => {
      list.element.focus();
      if (other.token !== step.token) newBranch(current, position, other.token);
    };
    const button = html("button", { "aria-pressed": String(other.token === step.token), onclick: take }, visible(other.text, 20));
    return tableRow(button, [other.model_probability.toFixed(3), other.probability ? other.probability.toFixed(3) : t("lab.cut")]);
  };
  byId("alternatives").replaceChildren(
    tableHead([t("lab.token"), t("lab.model"), t("page.drawn_from")]),
    html("tbody", {}, [...step.alternatives, ...(listed ? [] : [{ ...step, text: step.label }])].map(row)),
  );
}

export function start() {
  byId("write").addEventListener("click", () => newBranch(null, 0));
  byId("go-on").addEventListener("click", () => write(current));
  byId("stop").addEventListener("click", () => writing?.abort());
  byId("see-choice").addEventListener("click", () => update({ view: "choice", path: current.steps.slice(0, list.selected) }));
  byId("timeline").addEventListener("click", (event) => {
    list.select(stepAt(event.clientX - byId("timeline").getBoundingClientRect().left));
    showSelection();
  });
  byId("save-run").addEventListener("click", () => {
    const { source, prompt, chat } = request();
    const described = ({ parent, from, steps, settings, seed, finish }) =>
      ({ parent: parent && branches.indexOf(parent), from, settings, seed, finish_reason: finish ?? null, text: steps.map((step) => step.text).join(""), steps });
    saveJson("run", { source, prompt, chat, shown: branches.indexOf(current), branches: branches.map(described) });
  });
  onChange((changes) => {
    if (startsAnotherText(changes)) {
      writing?.abort();
      [branches, writing] = [[], null];
      open(null);
    } else if (state.view === "text" && !("a" in changes)) open(current, list.selected);
  });
}
