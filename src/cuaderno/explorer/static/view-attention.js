// Where a token looks: in the open model, and in a four-word example whose numbers can be changed.

import { heatMap } from "./charts.js";
import { byId, html, tableHead, tableRow, visible } from "./dom.js";
import { ask, latestOnly } from "./server.js";
import { onChange, pathOf, request, setup, state, t } from "./state.js";
import { TokenList } from "./tokens.js";
import { writtenSteps } from "./view-text.js";

const MATRICES = ["q", "k", "v"];
const EXAMPLE_COLUMNS = [0, 1];
const STRONGEST_NAMED = 4;
const list = new TokenList(byId("painted"), (index) => showModel(index + 1));
const chosen = (name) => (byId(name).value ? Number(byId(name).value) : null);

/** Fills the menu of layers or of heads, keeping what is chosen in it. */
function offer(name, count) {
  const select = byId(name);
  const value = select.value;
  const numbers = Array.from({ length: count }, (_, index) => html("option", {}, String(index)));
  select.replaceChildren(html("option", { value: "" }, t("page.mean")), ...numbers);
  select.value = value;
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

/** Shows where token number `upto` looks; by default, the last one. */
const showModel = latestOnly(async (upto = null) => {
  const steps = writtenSteps();
  const safeLength = setup.limits.attention_tokens / 2; // the prompt's tokens count too, and are not known here
  if (upto === null && steps.length > safeLength) upto = safeLength;
  const found = await ask("attention", {
    ...request(),
    settings: {},
    path: pathOf(steps),
    upto,
    layer: chosen("layer"),
    head: chosen("head"),
  });
  byId("model-attention").hidden = !found && !list.tokens.length;
  if (!found || state.view !== "attention") return;
  offer("layer", found.layers);
  offer("head", found.heads);
  paint(found.text, found.weights.at(-1));
  nameStrongest(found.tokens, found.weights.at(-1));
  heatMap(byId("heat"), found.tokens, found.weights);
});

const showExample = latestOnly(async () => {
  const found = await ask("example_attention", { ...setup.example, causal: byId("causal").checked });
  if (!found) return;
  heatMap(byId("example-heat"), setup.example.tokens, found.weights);
  const outputs = found.output.flat();
  const cells = byId("example").querySelectorAll(".output");
  cells.forEach((cell, index) => (cell.textContent = outputs[index].toFixed(3)));
});

function exampleBox(matrix, row, column) {
  const numbers = setup.example[matrix][row];
  const edit = (event) => {
    if (Number.isNaN(event.target.valueAsNumber)) return;
    numbers[column] = event.target.valueAsNumber;
    showExample();
  };
  const label = `${matrix.toUpperCase()}${column + 1}, ${setup.example.tokens[row]}`;
  return html("input", { type: "number", step: 0.1, value: numbers[column], "aria-label": label, oninput: edit });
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
  const showSelected = () => showModel(list.selected >= 0 ? list.selected + 1 : null);
  byId("layer").addEventListener("change", showSelected);
  byId("head").addEventListener("change", showSelected);
  byId("causal").addEventListener("change", showExample);
  onChange(async () => {
    if (state.view !== "attention") return;
    const hasModel = state.source === "model";
    byId("model-attention").hidden = !hasModel;
    byId("save-heat").hidden = !hasModel;
    byId("attention-hint").textContent = t(hasModel ? "page.attention_hint" : "page.needs_model");
    buildExample();
    await showExample();
    if (hasModel) showModel();
  });
}
