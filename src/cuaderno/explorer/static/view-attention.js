// Where a token looks: in the open model, and in a four-word example whose numbers can be changed.

import { tree } from "./branches.js";
import { heatMap, widthWithNumbers } from "./charts.js";
import { byId, html, reveal, svg, tableHead, tableRow, visible } from "./dom.js";
import { saveJson, saveSvg } from "./exports.js";
import { withDecimalPoint } from "./numbers.js";
import { ask, latestOnly } from "./server.js";
import { changesPrompt, onChange, promptInPanel, setup, state, t, update } from "./state.js";
import { pathOf } from "./text.js";
import { TokenList } from "./tokens.js";

const MATRICES = ["q", "k", "v"];
const EXAMPLE_COLUMNS = [0, 1];
const STRONGEST_NAMED = 4;
const LEAST_SAVED_WIDTH = 520; // pixels, for the caption
const list = new TokenList(byId("painted"), (index) => {
  showModel(index + 1);
  reveal(byId("looks-at"));
});
const chosen = (name) => (state[name] ? Number(state[name]) : null);
let shown = null; // the server's answer that is on show
let promptEditedAt = -1;

/** Fills the menu of layers or of heads. */
function offer(name, count) {
  const numbers = Array.from({ length: count }, (_, index) => html("option", {}, String(index)));
  byId(name).replaceChildren(html("option", { value: "" }, t("page.mean")), ...numbers);
  byId(name).value = state[name];
}

function captionOf({ model, layer, head, layers, heads }) {
  const named = (name, number, count) => `${t(`lab.${name}`)}: ${number ?? t("lab.mean_of", { count })}`;
  return [model, named("layer", layer, layers), named("head", head, heads)].join(" · ");
}

/** Shades the text by one token's `weights`, which end at that token. */
function paint(texts, weights) {
  const largest = Math.max(...weights);
  list.reset();
  texts.forEach((text, index) => {
    const shade = Math.sqrt((weights[index] ?? 0) / largest);
    const token = list.add(text, shade, weights[index]?.toFixed(3));
    token.classList.toggle("later", index >= weights.length);
  });
  list.select(weights.length - 1);
}

function nameStrongest(tokens, weights) {
  const strongest = [...weights.keys()].sort((a, b) => weights[b] - weights[a]).slice(0, STRONGEST_NAMED);
  const named = strongest.map((index) => `${visible(tokens[index])} ${weights[index].toFixed(2)}`);
  byId("looks-at").textContent = `${visible(tokens.at(-1))} ${t("lab.looks_at")}: ${named.join(", ")}`;
}

/** The Text view's text or the panel's prompt, whichever the person touched last. */
async function subject() {
  const text = tree.shown;
  if (text?.origin.source !== "model" || promptEditedAt > tree.shownAt) return promptInPanel("model");
  await text.read();
  if (!text.isRead) throw text.error;
  return { ...text.origin, path: pathOf(text.steps) };
}

/** Shows where token number `upto` looks; by default, the last one. */
const showModel = latestOnly(async (upto = null) => {
  const found = await ask("attention", async () => ({
    ...(await subject()),
    upto,
    layer: chosen("layer"),
    head: chosen("head"),
  }));
  shown = found ?? null;
  for (const id of ["save-heat", "save-weights", "weights"]) byId(id).hidden = !found;
  // A token too late to be read leaves its text there to choose another from. A prompt that failed leaves nothing.
  if (!found && upto === null) list.reset();
  if (!found || state.view !== "attention") return;
  const most = setup.limits.attention_tokens;
  if (found.text.length > most) byId("attention-hint").textContent = t("page.only_the_start", { most });
  offer("layer", found.layers);
  offer("head", found.heads);
  paint(found.text, found.weights.at(-1));
  nameStrongest(found.tokens, found.weights.at(-1));
  heatMap(byId("heat"), found.tokens, found.weights, captionOf(found));
});

/** It is drawn again, as wide as it takes to write each weight in its cell. */
function saveHeat() {
  const chart = svg("svg", { class: "offstage" });
  chart.style.width = `${Math.max(LEAST_SAVED_WIDTH, widthWithNumbers(shown.tokens))}px`;
  byId("heat").after(chart);
  heatMap(chart, shown.tokens, shown.weights, captionOf(shown));
  saveSvg(chart, "attention");
  chart.remove();
}

function saveWeights() {
  const { model, layer, head, layers, heads, tokens, weights } = shown;
  saveJson("attention", {
    model,
    layer,
    head,
    layers,
    heads,
    queries: tokens.slice(-weights.length),
    keys: tokens,
    weights,
  });
}

const showExample = latestOnly(async () => {
  const found = await ask("example_attention", { ...setup.example, causal: byId("causal").checked });
  if (!found) return;
  heatMap(byId("example-heat"), setup.example.tokens, found.weights, t("page.example"));
  const outputs = found.output.flat();
  const cells = byId("example").querySelectorAll(".output");
  cells.forEach((cell, index) => (cell.textContent = outputs[index].toFixed(3)));
});

function exampleBox(matrix, row, column) {
  const numbers = setup.example[matrix][row];
  const edit = (event) => {
    const typed = withDecimalPoint(event.target.value);
    const isNumber = typed !== "" && Number.isFinite(Number(typed));
    event.target.setAttribute("aria-invalid", !isNumber);
    if (!isNumber) return;
    numbers[column] = Number(typed);
    showExample();
  };
  const label = `${matrix.toUpperCase()}${column + 1}, ${setup.example.tokens[row]}`;
  return html("input", { type: "text", value: numbers[column], "aria-label": label, oninput: edit });
}

function exampleRow(token, row) {
  const boxes = MATRICES.flatMap((matrix) => EXAMPLE_COLUMNS.map((column) => exampleBox(matrix, row, column)));
  const outputs = EXAMPLE_COLUMNS.map(() => html("td", { class: "output" }));
  return tableRow(token, [...boxes, ...outputs]);
}

function buildExample() {
  byId("example").replaceChildren(
    tableHead([t("lab.token"), "Q₁", "Q₂", "K₁", "K₂", "V₁", "V₂", t("page.output"), t("page.output")]),
    html("tbody", {}, setup.example.tokens.map(exampleRow)),
  );
}

export function start() {
  for (const name of ["layer", "head"]) {
    byId(name).addEventListener("change", (event) => update({ [name]: event.target.value }));
  }
  byId("causal").addEventListener("change", showExample);
  byId("save-heat").addEventListener("click", saveHeat);
  byId("save-weights").addEventListener("click", saveWeights);
  byId("model-attention").hidden = !setup.model;
  onChange((changes) => {
    if (changesPrompt(changes) && !("view" in changes)) promptEditedAt = performance.now();
    if (state.view !== "attention") return;
    byId("attention-hint").textContent = t(setup.model ? "page.attention_hint" : "page.needs_model");
    buildExample();
    showExample();
    const isSameText = !changesPrompt(changes) && !("view" in changes);
    if (setup.model) showModel(isSameText && list.selected >= 0 ? list.selected + 1 : null);
  });
}
