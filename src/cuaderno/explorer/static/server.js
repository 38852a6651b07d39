// Asking the server, and telling the person when that is slow or fails.

import { byId } from "./dom.js";
import { t } from "./state.js";

const SLOW_MS = 600;

/** Gives the response, and `settle`, which takes the "working" notice off the page. */
async function post(name, body, signal) {
  const slow = setTimeout(() => (byId("status").textContent = t("page.working")), SLOW_MS);
  const settle = () => {
    clearTimeout(slow);
    byId("status").textContent = "";
  };
  try {
    const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(body), signal });
    if (!response.ok) throw new Error((await response.json()).error);
    byId("error").textContent = "";
    return { response, settle };
  } catch (error) {
    settle();
    throw error;
  }
}

function report(error) {
  if (error.name === "AbortError") return;
  const unreachable = error instanceof TypeError; // what fetch throws when there is no server
  byId("error").textContent = unreachable ? t("page.no_server") : error.message;
}

/** The answer, or undefined once the failure is on the page. */
export async function ask(name, body = {}, signal = undefined) {
  try {
    const { response, settle } = await post(name, body, signal);
    return await response.json().finally(settle);
  } catch (error) {
    return report(error);
  }
}

/** Calls `onSteps` with the steps as they arrive. Returns why the text ended, or null if it was stopped. */
export async function generate(body, signal, onSteps) {
  let settle;
  try {
    const opened = await post("generate", body, signal);
    settle = opened.settle;
    const reader = opened.response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinishedLine = "";
    while (true) {
      const { value, done } = await reader.read();
      if (done || signal.aborted) return null;
      settle();
      const lines = (unfinishedLine + value).split("\n");
      unfinishedLine = lines.pop();
      const events = lines.map((line) => JSON.parse(line));
      onSteps(events.filter((event) => "token" in event));
      const last = events.at(-1);
      if (last?.error) throw new Error(last.error);
      if (last?.finish_reason) return last.finish_reason;
    }
  } catch (error) {
    report(error);
    return null;
  } finally {
    settle?.();
  }
}

/** Wraps `work` so that one call runs at a time, and of those made meanwhile only the latest follows. */
export function latestOnly(work) {
  let busy = false;
  let waiting = null;
  return async (...parameters) => {
    waiting = parameters;
    if (busy) return;
    busy = true;
    try {
      while (waiting) {
        const next = waiting;
        waiting = null;
        await work(...next);
      }
    } finally {
      busy = false;
    }
  };
}
