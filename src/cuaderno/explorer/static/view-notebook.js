// Asking the notes, summarising one, and checking a summary, with the evidence lit up in its note.

import { all, byId, html, reveal } from "./dom.js";
import { drafts, saveDrafts } from "./drafts.js";
import { entryItems } from "./entries.js";
import { saveJson } from "./exports.js";
import { messageOf, PageError } from "./notices.js";
import { words } from "./prose.js";
import * as reading from "./reader.js";
import { events } from "./server.js";
import * as shelf from "./shelf.js";
import { language, onChange, setup, state, t, update } from "./state.js";

const MOST_RESULTS_KEPT = 30;
const TYPING_PAUSE_MS = 400;
const { reader } = reading;
const attempts = new Map(); // by key: {controller, progress} while at work, and then {error} or {} if it was stopped

const checksAll = () => drafts.against === "all" || !state.note;
const against = () =>
  checksAll() ? t("page.against_all") : t("page.against_note", { note: shelf.shortName(state.note) });

/** A result is filed under its task and its `subject`, so it never shows beside another note or question. */
const TASKS = {
  ask: {
    subject: () => state.question,
    title: () => state.question,
    body: () => ({ question: state.question, method: state.method || null }),
  },
  summarize: {
    subject: () => state.note,
    title: () => t("page.summary_of", { note: shelf.shortName(state.note) }),
    body: () => ({ ...reading.aboutNote(), use_model: byId("use-model").checked }),
  },
  check: {
    subject: () => (checksAll() ? "" : state.note),
    title: () => t("page.checked", { against: against() }),
    body: () => ({ ...(checksAll() ? { all_notes: true } : reading.aboutNote()), summary: drafts.claims }),
  },
};

const currentKey = () => `${state.task} ${TASKS[state.task].subject()}`;
const isOutdated = (result) => Boolean(result?.stamp) && reader.name === state.note && result.stamp !== reader.stamp;

function keep(key, result) {
  const others = Object.entries(drafts.results).filter(([other]) => other !== key);
  drafts.results = Object.fromEntries([...others, [key, result]].slice(-MOST_RESULTS_KEPT));
  saveDrafts();
}

async function run(isPressed = false) {
  const [task, key] = [state.task, currentKey()];
  for (const [other, earlier] of attempts) if (other.startsWith(task)) earlier.controller?.abort();
  const attempt = { controller: new AbortController(), stamp: reader.stamp };
  attempts.set(key, attempt);
  showResult();
  try {
    let result;
    for await (const event of events(task, TASKS[task].body(), attempt.controller.signal)) {
      attempt.progress = event.progress;
      result = event.result;
      showProgress();
    }
    if (result) keep(key, result);
    else if (!attempt.controller.signal.aborted) throw PageError.of("page.no_server");
    attempt.hasResult = Boolean(result);
  } catch (error) {
    attempt.error = error;
  }
  attempt.controller = null;
  if (attempts.get(key) !== attempt) return; // a newer one took its place
  if (key !== currentKey()) {
    attempts.delete(key); // so that it is tried again if the person comes back to it
    return;
  }
  showResult();
  if (!attempt.hasResult) return;
  if (drafts.results[key].found) choose(drafts.results[key], 0, 0);
  if (isPressed) reveal(byId("result"));
}

/** A link's question, and a summary that takes no model, need no press of a button. */
function runIfWanted() {
  const [result, attempt] = [drafts.results[currentKey()], attempts.get(currentKey())];
  if (state.task === "ask" && state.question && !result && !attempt) run();
  if (state.task !== "summarize" || byId("use-model").checked || reader.name !== state.note || !reader.stamp) return;
  const isDue = !result || (isOutdated(result) && !result.saved.summary.model);
  if (isDue && attempt?.stamp !== reader.stamp) run();
}

/** Marks the result's `chosen` entry, and lights its place. Returns that place, if there is one. */
function lightChosen(result) {
  const [entry, placeIndex] = result?.chosen ?? [];
  [...byId("entries").children].forEach((item, index) => item.classList.toggle("chosen", index === entry));
  const place = result?.entries[entry]?.places[placeIndex] ?? null;
  reading.light(place);
  return place;
}

/** Opens the place's note too. */
function choose(result, entry, placeIndex) {
  result.chosen = [entry, placeIndex];
  saveDrafts();
  const place = lightChosen(result);
  if (place) update({ note: place.note ?? shelf.PASTED });
  return place;
}

function showProgress() {
  const attempt = attempts.get(currentKey());
  const progress = attempt?.progress;
  const label = ["index", "embed"].includes(progress?.label) ? progress.label : "other";
  byId("at-work").hidden = !attempt?.controller;
  byId("progress").textContent = progress?.total > 1 ? t(`page.progress_${label}`, progress) : t("page.at_work");
}

function leadOf(result) {
  if (result?.found !== false) return "";
  return result.entries.length ? `${t("search.not_found")} ${t("search.nearest")}` : t("search.not_found");
}

let drawn = {}; // the result whose entries are on the page, and their language

function showEntries(result) {
  if (drawn.result === result && drawn.lang === language()) return;
  drawn = { result, lang: language() };
  const onChoose = (entry, placeIndex) => choose(result, entry, placeIndex) && reveal(byId("reader"));
  const ownNote = result?.stamp ? state.note : null;
  byId("entries").replaceChildren(...entryItems(result?.entries ?? [], ownNote, onChoose));
  lightChosen(result);
  byId("titles").replaceChildren(...(result?.titles ?? []).map((title) => html("li", {}, words(title))));
}

function showResult() {
  const attempt = attempts.get(currentKey());
  const result = attempt?.controller || attempt?.error ? undefined : drafts.results[currentKey()];
  showProgress();
  showEntries(result);
  byId("task-error").textContent = messageOf(attempt?.error) || (isOutdated(result) ? t("page.note_changed") : "");
  byId("result-title").parentElement.hidden = !result;
  byId("result-title").textContent = TASKS[state.task].title();
  byId("result-lead").textContent = leadOf(result);
  byId("entries").classList.toggle("no-answer", result?.found === false);
  byId("remarks").textContent = result?.remarks[language()] ?? "";
  byId("titles-heading").hidden = !result?.titles?.length;
  byId("titles-heading").textContent = t(result?.saved.titles?.model ? "notebook.titles" : "summaries.own_titles");
}

function refresh(changes) {
  if (state.view !== "notebook") return;
  if (!Object.hasOwn(TASKS, state.task)) state.task = "ask";
  for (const button of all("[data-task]")) {
    button.setAttribute("aria-pressed", button.dataset.task === state.task);
    byId(`${button.dataset.task}-form`).hidden = button.dataset.task !== state.task;
  }
  if ("view" in changes) {
    byId("question").value ||= state.question;
    byId("method").value = state.method;
    shelf.look();
  }
  if (reader.name !== state.note) reading.readNote();
  const [thisNote] = byId("check-against").options;
  thisNote.textContent = t("page.against_note", { note: shelf.shortName(state.note) || "…" });
  thisNote.disabled = byId("summarize").disabled = !state.note;
  byId("check-against").value = checksAll() ? "all" : "note";
  shelf.markChosen();
  reading.refreshReader();
  showResult();
  runIfWanted();
}

/** Ties a box to one of the drafts. */
function bindDraft(id, name, onInput) {
  byId(id).value = drafts[name];
  byId(id).addEventListener("input", (event) => {
    drafts[name] = event.target.value;
    saveDrafts();
    onInput?.();
  });
}

function submit(event) {
  event.preventDefault();
  if (state.task === "ask")
    Object.assign(state, { question: byId("question").value.trim(), method: byId("method").value });
  if (state.task === "check" && checksAll()) drafts.against = "all"; // or opening its evidence would change its subject
  run(true);
  update({});
  reveal(byId("result"));
}

export function start() {
  let errorStamp; // of a note that could not be read
  shelf.start({
    onOnlyNote: (note) => update({ note }),
    onChoose: (note) => {
      reading.light(null);
      update({ note });
      reveal(state.task === "ask" ? byId("reader") : byId("desk"));
    },
    onStamp: (note, stamp) => {
      if (note === reader.name && stamp !== (reader.error ? errorStamp : reader.stamp)) reading.readNote();
      errorStamp = stamp;
    },
  });
  reading.start(() => {
    if (attempts.get(currentKey())?.error && !reader.error) attempts.delete(currentKey()); // the note may be mended
    refresh({});
  });

  let typing;
  bindDraft("pasted", "pasted", () => {
    clearTimeout(typing);
    typing = setTimeout(reading.readNote, TYPING_PAUSE_MS);
  });
  bindDraft("claims", "claims");
  bindDraft("check-against", "against", showResult);
  byId("use-model").closest("label").hidden = !setup.model;
  for (const button of all("[data-task]"))
    button.addEventListener("click", () => update({ task: button.dataset.task }));
  for (const form of all("#desk form")) form.addEventListener("submit", submit);
  byId("stop-task").addEventListener("click", () => attempts.get(currentKey()).controller.abort());
  byId("save-result").addEventListener("click", () => saveJson(state.task, drafts.results[currentKey()].saved));
  byId("back-to-result").addEventListener("click", () =>
    reveal(byId("entries").querySelector(".chosen") ?? byId("desk")),
  );
  onChange(refresh);
}
