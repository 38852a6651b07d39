// Where a token looks: in the open model, and in a four-word example whose numbers can be changed.

import { heatMap } from "./charts.js";
import { byId, html, tableHead, tableRow, visible } from "./dom.js";
import { ask, latestOnly } from "./server.js";
import { onChange, pathOf, request, setup, state, t } from "./state.js";
import { TokenList } from "./tokens.js";
import { writtenSteps } from "./view-text.js";

const MATRICES = ["q", "k", "v"];
const list = new TokenList(byId("painted"), (index) => showModel(index + 1));
const chosen = (name) => (byId(name).value ? Number(byId(name).value) : null);

function offer(name, count) {
  const [select, value] = [byId(name), byId(name).value];
  select.replaceChildren(html("option", { value: "" }, t("page.mean")), ...Array.from({ length: count }, (_, index) => html("option", {}, String(index))));
  select.value = value;
}

const showModel = latestOnly(async (upto = null) => {
  const steps = writtenSteps();
  if (upto === null && steps.length > setup.limits.attention_tokens / 2) upto = setup.limits.attention_tokens / 2;
  const found = await ask("attention", { ...request(), settings: {}, path: pathOf(steps), upto, layer: chosen("layer"), head: chosen("head") });
  byId("model-attention").hidden = !found && !list.tokens.length;
  if (!found || state.view !== "attention") return;
  offer("layer", found.layers);
  offer("head", found.heads);
  const row = found.weights.at(-1);
  const most = Math.max(...row);
  list.reset();
  found.text.forEach((text, index) => {
    const token = list.add(text, Math.sqrt((row[index] ?? 0) / most), row[index]?.toFixed(3));
    token.classList.toggle("later", index >= row.length);
  });
  list.select(row.length - 1);
  const strongest = [...row.keys()].sort((a, b) => row[b] - row[a]).slice(0, 4);
  byId("looks-at").textContent = `${visible(found.tokens.at(-1))} ${t("lab.looks_at")}: ${strongest.map((index) => `${visible(found.tokens[index])} ${row[index].toFixed(2)}`).join(", ")}`;
  heatMap(byId("heat"), found.tokens, found.weights);
});

const showExample = latestOnly(async () => {
  const found = await ask("example_attention", { ...setup.example, causal: byId("causal").checked });
  if (!found) return;
  heatMap(byId("example-heat"), setup.example.tokens, found.weights);
  byId("example").querySelectorAll(".output").forEach((cell, index) => (cell.textContent = found.output.flat()[index].toFixed(3)));
});

function buildExample() {
  const { tokens } = setup.example;
  const box = (name, row, column) => {
    const edit = (event) => {
      if (Number.isNaN(event.target.valueAsNumber)) return;
      setup.example[name][row][column] = event.target.valueAsNumber;
      showExample();
    };
    const label = `${name.toUpperCase()}${column + 1}, ${tokens[row]}`;
    return html("input", { type: "number", step: 0.1, value: setup.example[name][row][column], "aria-label": label, oninput: edit });
  };
  const cells = (row) => [...MATRICES.flatMap((name) => [0, 1].map((column) => box(name, row, column))), ...[0, 1].map(() => html("td", { class: "output" }))];
  byId("example").replaceChildren(
    tableHead([t("lab.token"), ...["Q", "K", "V"].flatMap((name) => [`${name}₁`, `${name}₂`]), t("page.output"), t("page.output")]),
    html("tbody", {}, tokens.map((token, row) => tableRow(token, cells(row)))),
  );
}

export function start() {
  for (const name of ["layer", "head"]) byId(name).addEventListener("change", () => showModel(list.selected + 1 || null));
  byId("causal").addEventListener("change", showExample);
  onChange(() => {
    if (state.view !== "attention") return;
    const real = state.source === "model";
    byId("model-attention").hidden = byId("save-heat").hidden = !real;
    byId("attention-hint").textContent = t(real ? "page.attention_hint" : "page.needs_model");
    buildExample();
    showExample().then(() => real && showModel());
  });
}
