// A written text. It keeps what it was made with, so that nothing changed in the panel afterwards can alter it.

import { writeAddress, writeAddressSoon } from "./address.js";
import { asMaxTokens, asSeed } from "./numbers.js";
import { events, noticeIfSlow } from "./server.js";
import { settingsOf, state } from "./state.js";

const ID_BASE = 36; // token ids are written short in the address

/** Mirostat learns nothing from a forced token. */
export const pathOf = (steps) => steps.map((step) => [step.token, step.forced ? 0 : step.probability]);

export const textOf = (steps) => steps.map((step) => step.text).join("");

export const isSameDraw = (first, second) => JSON.stringify(first) === JSON.stringify(second);

/** How a side would draw now, with its numbers as they were typed. */
export const orderInPanel = (side) => ({ settings: settingsOf(side), seed: state.seed, maxTokens: state.max_tokens });

/** A stretch is some steps in a row with one `draw`. The person may have chosen its first token. */
function stretchesOf(steps) {
  const stretches = [];
  for (const { token, draw, isChosen } of steps) {
    const last = stretches.at(-1);
    if (last && !isChosen && isSameDraw(last.draw, draw)) last.tokens.push(token);
    else stretches.push({ draw, isChosen, tokens: [token] });
  }
  return stretches;
}

export class Text {
  /** Every step from the prompt on. Each has its `draw`, {settings, seed}, and `isChosen` if a branch starts with it. */
  steps = [];
  finish = null; // why it ended; null if it was stopped, or has not ended
  error = null;
  unknownWords = []; // of its prompt, to the n-gram model
  compared = []; // settings whose entropy each step is to hold too
  #unread = null; // stretches from the address, whose steps the server has yet to work out
  #reading = null;
  #writing = null; // an AbortController

  /** `origin` has the source, the prompt and any constraint. The steps before `from` are the `parent`'s. */
  constructor(origin, parent = null, from = 0) {
    Object.assign(this, { origin, parent, from, steps: parent?.steps.slice(0, from) ?? [] });
  }

  get isWriting() {
    return this.#writing !== null;
  }

  get isRead() {
    return this.#unread === null;
  }

  get isEmpty() {
    return this.isRead && this.steps.length === this.from;
  }

  get stretches() {
    return stretchesOf(this.steps);
  }

  /** Goes on as `orderInPanel` said, after the token `choice` if there is one. A failure is left in `error`. */
  async write({ settings, seed, maxTokens }, onSteps, choice = undefined) {
    const controller = new AbortController();
    const settle = noticeIfSlow();
    const [start, earlierFinish] = [this.steps.length, this.finish];
    Object.assign(this, { finish: null, error: null });
    this.#writing = controller;
    try {
      const draw = { settings, seed: asSeed(seed) };
      const stretch = { draw, isChosen: choice !== undefined, tokens: choice === undefined ? [] : [choice] };
      for await (const finish of this.#extend(this.steps, stretch, asMaxTokens(maxTokens), controller.signal)) {
        settle();
        this.finish = finish;
        onSteps();
        writeAddressSoon();
      }
    } catch (error) {
      this.error = error;
      if (this.steps.length === start) this.finish = earlierFinish;
    }
    settle();
    this.#writing = null;
    writeAddress();
  }

  stop() {
    this.#writing?.abort();
  }

  /** Works out the steps of a text that came from the address. If that fails, it stays there to be tried again. */
  read() {
    this.#reading ??= this.#readStretches().finally(() => (this.#reading = null));
    return this.#reading;
  }

  /** All that `restored` needs but the origin and the parent. */
  saved() {
    const stretches = this.#unread ?? stretchesOf(this.steps.slice(this.from));
    const short = ({ tokens, ...rest }) => ({ ...rest, tokens: tokens.map((id) => id.toString(ID_BASE)).join(".") });
    return { from: this.from, finish: this.finish, stretches: stretches.map(short) };
  }

  static restored({ from, finish, stretches }, origin, parent = null) {
    if (typeof origin.prompt !== "string") throw new TypeError("a text has no prompt");
    const text = new Text(origin, parent, Number(from));
    const long = ({ draw, isChosen, tokens }) => ({
      draw: { settings: { ...draw.settings }, seed: draw.seed },
      isChosen,
      tokens: tokens.split(".").map((id) => parseInt(id, ID_BASE)),
    });
    text.finish = finish;
    text.#unread = stretches.map(long);
    return text;
  }

  async #readStretches() {
    if (this.isRead) return;
    await this.parent?.read();
    this.error = this.parent?.isRead === false ? this.parent.error : null;
    if (this.error) return;
    try {
      const steps = this.parent?.steps.slice(0, this.from) ?? [];
      for (const stretch of this.#unread) await Array.fromAsync(this.#extend(steps, stretch, 0));
      this.steps = steps;
      this.#unread = null;
    } catch (error) {
      this.error = error;
    }
  }

  /** Adds the stretch's tokens to `steps`, and then draws some. As they come, it yields null, or why the text ended. */
  async *#extend(steps, { draw, isChosen, tokens }, maxTokens, signal = undefined) {
    const start = steps.length;
    const wanted = { path: pathOf(steps), given: tokens, max_tokens: maxTokens, compared: this.compared };
    for await (const event of events("generate", { ...this.origin, ...draw, ...wanted }, signal)) {
      this.origin.fingerprint ??= event.fingerprint;
      this.unknownWords = event.unknown_words ?? this.unknownWords;
      if (!event.steps) continue;
      for (const step of event.steps) {
        steps.push({ ...step, draw, isChosen: (isChosen && steps.length === start) || undefined });
      }
      yield event.finish_reason ?? null;
    }
  }
}
