// Errors, and the line that says what the page is doing.

import { byId } from "./dom.js";
import { language, onChange, t } from "./state.js";

const errors = new Map(); // by what failed, so that one request's success does not hide another's failure
let pendingClear;

/** It holds its message in both languages, so that it follows the page's. */
export class PageError extends Error {
  constructor(messages) {
    super(messages.en);
    this.messages = messages;
  }

  static of(key, values = {}) {
    return new PageError({ en: t(key, values, "en"), es: t(key, values, "es") });
  }
}

export const messageOf = (error) => (error ? (error.messages?.[language()] ?? error.message) : "");

function refresh() {
  byId("error").textContent = messageOf([...errors.values()].at(-1));
}

export function showError(owner, error) {
  errors.delete(owner);
  errors.set(owner, error);
  refresh();
}

export function clearError(owner) {
  if (errors.delete(owner)) refresh();
}

export function clearErrors() {
  errors.clear();
  refresh();
}

/** With `milliseconds`, it goes away after them. */
export function showStatus(text, milliseconds = undefined) {
  clearTimeout(pendingClear);
  byId("status").textContent = text;
  if (milliseconds) pendingClear = setTimeout(() => showStatus(""), milliseconds);
}

export function start() {
  byId("error").addEventListener("click", clearErrors);
  onChange((changes) => "lang" in changes && refresh());
}
