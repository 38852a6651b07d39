// A note's summary and titles, with the evidence for each sentence lit up in the note.

import { byId, html } from "./dom.js";
import { saveJson } from "./exports.js";
import { ask } from "./server.js";
import { language, onChange, setup, state, t } from "./state.js";

const PIXELS_ABOVE_EVIDENCE = 80;
let study = null; // the server's answer
let sentenceSpans = []; // one for each sentence of its note
let working = null; // the AbortController of the latest request

function showNote() {
  const content = html("div");
  let heading;
  let paragraph = null;
  sentenceSpans = [];
  for (const sentence of study.note) {
    if (sentence.heading[0] !== heading) {
      heading = sentence.heading[0];
      if (heading) {
        content.append(html("h3", {}, heading));
        paragraph = null;
      }
    }
    if (sentence.opens || !paragraph) {
      paragraph = html("p", {}, html("span", { class: "line" }, String(sentence.line)));
      content.append(paragraph);
    }
    const span = html("span", {}, `${sentence.text} `);
    paragraph.append(span);
    sentenceSpans.push(span);
  }
  byId("note-text").replaceChildren(content);
}

/** Lights up the evidence for the summary's sentence at `index`, and scrolls to it. */
function lightEvidence(index) {
  const buttons = byId("summary").querySelectorAll("button");
  buttons.forEach((button, place) => button.setAttribute("aria-pressed", place === index));
  const pane = byId("note-text");
  for (const span of pane.querySelectorAll(".lit")) span.classList.remove("lit");
  const spans = study.evidence[index].map((place) => sentenceSpans[place]);
  for (const span of spans) span.classList.add("lit");
  if (!spans.length) return;
  const distance = spans[0].getBoundingClientRect().top - pane.getBoundingClientRect().top;
  pane.scrollTop += distance - PIXELS_ABOVE_EVIDENCE;
}

/** A sentence's verdict, the checker's doubts, and where its evidence is. */
function detailsOf(sentence) {
  let verdict = t(`notebook.${sentence.verdict}`);
  if (sentence.verdict !== "quoted") verdict += ` (${sentence.support.toFixed(2)})`;
  const doubts = sentence.doubts.map((doubt) => t(`notebook.doubt_${doubt}`));
  const unit = t(`notebook.${study.summary.unit}`);
  const places = sentence.evidence.map(({ line }) => `${unit} ${line}`);
  return [verdict, ...doubts, ...places].join(", ");
}

function summaryItem(sentence, index) {
  const hints = [detailsOf(sentence)];
  if (sentence.replaced) {
    const { verdict, text } = sentence.replaced;
    hints.push(t("notebook.replaces", { verdict: t(`notebook.${verdict}`), text }));
  }
  const button = html("button", { class: "plain", onclick: () => lightEvidence(index) }, sentence.text);
  button.append(...hints.map((hint) => html("span", { class: "hint" }, hint)));
  return html("li", {}, button);
}

function showSummary() {
  const { summary, titles } = study;
  byId("summary").replaceChildren(...summary.sentences.map(summaryItem));
  byId("remarks").textContent = study.remarks[language()].join(" ");
  byId("titles-heading").textContent = t(titles.model ? "notebook.titles" : "summaries.own_titles");
  byId("titles").replaceChildren(...titles.titles.map(({ text }) => html("li", {}, text)));
  lightEvidence(0);
}

async function summarize() {
  working?.abort();
  const controller = new AbortController();
  working = controller;
  byId("stop-summary").disabled = false;
  const note = byId("note").value ? { note: Number(byId("note").value) } : { text: byId("pasted").value };
  const found = await ask("notebook", { ...note, use_model: byId("use-model").checked }, controller.signal);
  if (working !== controller) return; // a newer request took its place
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
  byId("save-summary").addEventListener("click", () =>
    saveJson("summary", { summary: study.summary, titles: study.titles }),
  );
  onChange(() => {
    picker.options[0].textContent = t("page.paste");
    if (study && state.view === "notebook") showSummary();
  });
}
