// A note's summary and titles, with the evidence for each sentence lit up in the note.

import { byId, html } from "./dom.js";
import { saveJson } from "./exports.js";
import { ask } from "./server.js";
import { language, onChange, setup, state, t } from "./state.js";

let study = null;
let working = null;

function showNote() {
  const parts = [];
  let heading;
  study.spans = study.note.map((sentence) => {
    const newHeading = sentence.heading[0] !== heading && (heading = sentence.heading[0]);
    if (newHeading) parts.push(html("h3", {}, heading));
    if (newHeading || sentence.opens || !parts.length) parts.push(html("p", {}, html("span", { class: "line" }, String(sentence.line))));
    return parts.at(-1).appendChild(html("span", {}, `${sentence.text} `));
  });
  byId("note-text").replaceChildren(html("div", {}, parts));
}

function light(index) {
  byId("summary").querySelectorAll("button").forEach((button, place) => button.setAttribute("aria-pressed", place === index));
  for (const span of byId("note-text").querySelectorAll(".lit")) span.classList.remove("lit");
  const spans = study.evidence[index].map((place) => study.spans[place]);
  for (const span of spans) span.classList.add("lit");
  const pane = byId("note-text");
  if (spans.length) pane.scrollTop += spans[0].getBoundingClientRect().top - pane.getBoundingClientRect().top - 80;
}

function showSummary() {
  const { summary, titles } = study;
  const item = (sentence, index) => {
    const verdict = t(`notebook.${sentence.verdict}`) + (sentence.verdict === "quoted" ? "" : ` (${sentence.support.toFixed(2)})`);
    const details = [verdict, ...sentence.doubts.map((doubt) => t(`notebook.doubt_${doubt}`)), ...sentence.evidence.map(({ line }) => `${t(`notebook.${summary.unit}`)} ${line}`)];
    const old = sentence.replaced;
    const replaced = old && html("span", { class: "hint" }, t("notebook.replaces", { verdict: t(`notebook.${old.verdict}`), text: old.text }));
    return html("li", {}, html("button", { class: "plain", onclick: () => light(index) }, sentence.text, html("span", { class: "hint" }, details.join(", ")), replaced));
  };
  byId("summary").replaceChildren(...summary.sentences.map(item));
  byId("remarks").textContent = study.remarks[language()].join(" ");
  byId("titles-heading").textContent = t(`notebook.${titles.kind}`);
  byId("titles").replaceChildren(...titles.titles.map(({ text }) => html("li", {}, text)));
  light(0);
}

async function summarize() {
  working?.abort();
  const controller = (working = new AbortController());
  byId("stop-summary").disabled = false;
  const note = byId("note").value ? { note: Number(byId("note").value) } : { text: byId("pasted").value };
  const found = await ask("notebook", { ...note, use_model: byId("use-model").checked }, controller.signal);
  if (working !== controller) return;
  byId("stop-summary").disabled = true;
  study = found ?? null;
  byId("study").hidden = !study;
  if (!study) return;
  showNote();
  showSummary();
}

export function start() {
  const picker = byId("note");
  picker.append(html("option", { value: "" }), ...setup.notes.map((name, value) => html("option", { value }, name)));
  picker.selectedIndex = setup.notes.length ? 1 : 0;
  const showPasteBox = () => (byId("paste-field").hidden = picker.value !== "");
  picker.addEventListener("change", showPasteBox);
  showPasteBox();
  byId("use-model-field").hidden = !setup.model;
  byId("stop-summary").disabled = true;
  byId("summarize").addEventListener("click", summarize);
  byId("stop-summary").addEventListener("click", () => working.abort());
  byId("save-summary").addEventListener("click", () => saveJson("summary", { summary: study.summary, titles: study.titles }));
  onChange(() => {
    picker.options[0].textContent = t("page.paste");
    if (study && state.view === "notebook") showSummary();
  });
}
