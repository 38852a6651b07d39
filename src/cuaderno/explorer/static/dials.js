// One setting of the sampler: its box, its slider and its help.

import { byId, html } from "./dom.js";
import { isHalfTyped, withDecimalPoint } from "./numbers.js";
import { isInForce, language, t } from "./state.js";

const rounded = (number) => Number(number.toPrecision(10));
const decimalsOf = (number) => number.toFixed(10).replace(/0+$/, "").split(".")[1]?.length ?? 0;

/** A slider starts on the useful part of its setting's range, and grows to reach whatever the box can hold. */
class Slider {
  constructor(control, onInput) {
    const { name, low, high, above_low: isAboveLow } = control;
    [this.min, this.max, this.step] = control.slider;
    this.low = low ?? -Infinity;
    this.lowest = this.low + (isAboveLow ? this.step : 0);
    this.highest = high ?? Infinity;
    this.input = html("input", {
      id: `${name}-slider`,
      type: "range",
      "aria-label": name,
      "aria-describedby": `${name}-help`,
      oninput: (event) => onInput(event.target.value),
      onchange: () => this.#growPastEnd(),
    });
    this.ends = [html("span", { class: "end" }), html("span", { class: "end" })];
    this.element = html("div", { class: "slider" }, this.ends[0], this.input, this.ends[1]);
  }

  show(value) {
    if (Number.isFinite(value) && this.low <= value && value <= this.highest) {
      const isOnAStep = Number.isInteger(rounded((value - this.min) / this.step));
      if (!isOnAStep) this.step = 10 ** -Math.max(decimalsOf(value), decimalsOf(this.step));
      this.min = Math.min(this.min, value);
      this.max = Math.max(this.max, value);
    }
    Object.assign(this.input, { min: this.min, max: this.max, step: this.step, value });
    this.ends[0].textContent = this.min;
    this.ends[1].textContent = this.max;
  }

  /** Let go at an end, it makes as much room again beyond it. */
  #growPastEnd() {
    const value = this.input.valueAsNumber;
    const span = this.max - this.min;
    if (value === this.max) this.max = Math.min(this.highest, rounded(2 * this.max));
    if (value === this.min) this.min = Math.min(this.min, Math.max(this.lowest, rounded(this.min - span)));
    this.show(value);
  }
}

/** Builds the dial, and returns the function that brings it up to date. `set` takes its name and a value. */
export function addDial(control, set) {
  const { name, kind } = control;
  const isNumeric = kind === "number" || kind === "integer";
  const usual = control.default ?? control.fallback;
  const loosest = control.slider[control.loosest_high ? 1 : 0];
  const valueOf = (typed) => (kind === "number" ? withDecimalPoint(typed) : typed.trim());
  const send = (event) => isHalfTyped(event.target.value) || set(name, valueOf(event.target.value));

  const keyboard = isNumeric && control.low !== null ? "decimal" : undefined; // a phone's has no minus sign
  const attributes = { id: name, type: "text", autocomplete: "off", inputmode: keyboard };
  const box = html("input", {
    ...attributes,
    "aria-describedby": `${name}-help`,
    [isNumeric ? "oninput" : "onchange"]: send,
  });
  const slider = isNumeric ? new Slider(control, (value) => set(name, value)) : null;
  const turnOff = () => {
    set(name, "");
    box.focus();
  };
  const clear = html("button", { class: "quiet", onclick: turnOff }, "×");
  const help = html("p", { id: `${name}-help` });
  const inputs = slider ? [box, clear, slider.element] : [clear, box];
  const row = html(
    "div",
    { class: slider ? "control" : "control list" },
    html("label", { for: name }, name),
    inputs,
    help,
  );
  byId(control.common ? "common" : "rare").append(row);

  return (settings) => {
    const value = settings[name];
    const isBeingTyped = box === document.activeElement && isHalfTyped(box.value);
    if (valueOf(box.value) !== (value ?? "") && !isBeingTyped) box.value = value ?? "";
    box.disabled = !isInForce(control, settings);
    box.placeholder = slider ? (usual ?? t("page.off")) : control.form;
    clear.disabled = value === undefined;
    clear.setAttribute("aria-label", t("page.turn_off", { name }));
    row.classList.toggle("off", value === undefined && usual === null);
    help.textContent = control[language()];
    if (!slider) return;
    slider.show(Number(value ?? usual ?? loosest));
    slider.input.disabled = box.disabled;
  };
}
