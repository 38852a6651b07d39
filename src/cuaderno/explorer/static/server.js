// Asking the server.

import { authorization } from "./access.js";
import { clearError, PageError, showError, showStatus } from "./notices.js";
import { t } from "./state.js";

const SLOW_MS = 600;

/** Whatever goes wrong with a connection is a TypeError. */
const explained = (error) => (error instanceof TypeError ? PageError.of("page.no_server") : error);

async function post(name, body, signal) {
  const options = { method: "POST", body: JSON.stringify(body), headers: authorization(), signal };
  const response = await fetch(`api/${name}`, options);
  if (response.status === 401) throw PageError.of("page.restarted");
  if (!response.ok) throw new PageError((await response.json()).error);
  return response;
}

/** Says that the server is working, unless the returned function is called soon. */
export function noticeIfSlow() {
  let isShown = false;
  const timer = setTimeout(() => {
    isShown = true;
    showStatus(t("page.working"));
  }, SLOW_MS);
  return () => {
    clearTimeout(timer);
    if (isShown) showStatus("");
    isShown = false;
  };
}

/** The answer. It throws a PageError if there is none. */
export async function request(name, body) {
  try {
    return await (await post(name, body)).json();
  } catch (error) {
    throw explained(error);
  }
}

/** The answer, or undefined once the failure is on the page. `body` may be a function that can throw a PageError. */
export async function ask(name, body) {
  const settle = noticeIfSlow();
  try {
    const answer = await request(name, typeof body === "function" ? await body() : body);
    clearError(name);
    return answer;
  } catch (error) {
    showError(name, error);
    return undefined;
  } finally {
    settle();
  }
}

/** Yields each line of a streamed answer. It ends quietly if `signal` stops it. */
export async function* events(name, body, signal) {
  try {
    const reader = (await post(name, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinishedLine = "";
    for (let chunk = await reader.read(); !chunk.done && !signal?.aborted; chunk = await reader.read()) {
      const lines = chunk.value.split("\n");
      lines[0] = unfinishedLine + lines[0];
      unfinishedLine = lines.pop();
      for (const event of lines.map((line) => JSON.parse(line))) {
        if (event.error) throw new PageError(event.error);
        yield event;
      }
    }
  } catch (error) {
    if (!signal?.aborted) throw explained(error);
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
