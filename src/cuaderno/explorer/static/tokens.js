// A text as a list of shaded tokens that can be chosen with the mouse or the arrow keys.

import { html, scrollWithin, visible } from "./dom.js";
import { setup, t } from "./state.js";

const FULL_SHADE_BITS = 6;
const NEAR_BOTTOM_PIXELS = 40;
const PIXELS_ABOVE_CHOSEN = 40;
const ZERO_WIDTH_SPACE = "\u200b";
const shadeOf = (bits) => Math.min(1, bits / FULL_SHADE_BITS);

function shaded(attributes, content, shade) {
  const token = html("span", { class: "token", ...attributes }, content);
  token.style.setProperty("--shade", shade);
  return token;
}

export function keyToShades() {
  const samples = [0, 2, 4, FULL_SHADE_BITS].map((bits) => {
    const label = bits < FULL_SHADE_BITS ? String(bits) : `${bits}+`;
    return shaded({}, label, shadeOf(bits));
  });
  return [t("page.shades"), " ", ...samples];
}

/** A probability that may be tiny, or next to 1. */
export function percent(probability) {
  if (probability > 0 && probability < 0.001) return "<0.1%";
  return `${(100 * probability).toFixed(1)}%`;
}

/** What the marks of a constraint mean, and how far it pushed the model over these steps. */
export function keyToMarks(steps) {
  const bits = steps.reduce((sum, step) => sum - Math.log2(step.allowed_mass), 0);
  return [
    html("span", { class: "token forced" }, t("page.forced")),
    html("span", { class: "token pushed" }, t("page.pushed")),
    t("run.pushed", { bits: Number.isFinite(bits) ? bits.toFixed(1) : "∞" }),
  ];
}

/** How long a text is and why it ended. With no `finish`, it was stopped. */
export function endingOf(steps, finish) {
  const reason = finish === "length" ? "page.length" : `run.${finish ?? "interrupted"}`;
  return t(steps.length === 1 ? "page.one_token" : "page.ended", { tokens: steps.length, finish: t(reason) });
}

export class TokenList {
  tokens = [];
  selected = -1;

  constructor(element, onChoose = () => {}) {
    this.element = element;
    element.tabIndex = 0;
    const choose = (index) => {
      if (!this.tokens[index]) return;
      this.select(index);
      onChoose(index);
    };
    element.addEventListener("click", (event) => choose(this.tokens.indexOf(event.target)));
    element.addEventListener("keydown", (event) => {
      const moves = {
        ArrowLeft: this.selected - 1,
        ArrowRight: this.selected + 1,
        Home: 0,
        End: this.tokens.length - 1,
      };
      if (!(event.key in moves)) return;
      event.preventDefault();
      choose(moves[event.key]);
    });
    this.reset();
  }

  reset(prompt = "") {
    this.tokens = [];
    this.select(-1);
    this.element.setAttribute("role", "group");
    this.element.replaceChildren(html("span", { class: "prompt", "aria-hidden": "true" }, prompt));
  }

  add(text, shade, title) {
    const id = `${this.element.id}-${this.tokens.length}`;
    const token = shaded({ id, role: "option", "aria-selected": "false", title }, visible(text), shade);
    this.tokens.push(token);
    this.element.setAttribute("role", "listbox");
    if (text.startsWith(" ")) this.element.append(ZERO_WIDTH_SPACE); // lines cannot wrap at the space's dot
    this.element.append(token);
    if (text.includes("\n")) this.element.append(html("br", { "aria-hidden": "true" }));
    return token;
  }

  #addStep(step) {
    const facts = [t("page.bits", { bits: step.entropy.toFixed(2) })];
    if (step.allowed_mass < 1) facts.push(`allowed_mass ${percent(step.allowed_mass)}`);
    if (step.forced) facts.push(t("page.forced"));
    const token = this.add(step.label, shadeOf(step.entropy), facts.join(", "));
    token.classList.toggle("forced", step.forced);
    token.classList.toggle("pushed", step.allowed_mass < setup.pushed_below);
  }

  addSteps(steps) {
    if (!steps.length) return;
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    for (const step of steps) this.#addStep(step);
    const wasAtBottom = scrollTop + clientHeight >= scrollHeight - NEAR_BOTTOM_PIXELS;
    if (this.selected < 0 && wasAtBottom) this.element.scrollTop = this.element.scrollHeight;
  }

  select(index) {
    this.tokens[this.selected]?.setAttribute("aria-selected", "false");
    this.selected = this.tokens[index] ? index : -1;
    const token = this.tokens[index];
    if (!token) {
      this.element.removeAttribute("aria-activedescendant");
      return;
    }
    token.setAttribute("aria-selected", "true");
    this.element.setAttribute("aria-activedescendant", token.id);
    this.scrollTo(index);
  }

  scrollTo(index) {
    if (this.tokens[index]) scrollWithin(this.element, this.tokens[index], PIXELS_ABOVE_CHOSEN);
  }
}
