// Talking to the server, which may have stopped, or started again with another signature.
import { $, show } from "./display.js";

const RELOADED = "reloaded";
const STALE = 409;

export async function request(url, { seconds = 15, headers, ...options } = {}) {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), 1000 * seconds);
  let response, answer;
  try {
    headers = { ...headers, "X-Signature": document.body.dataset.signature };
    response = await fetch(url, { ...options, headers, signal: stop.signal });
    answer = response.status < 500 ? await response.json() : { detail: "The server failed. Its terminal says why." };
  } catch {
    const wait = stop.signal.aborted ? ` in ${seconds} seconds` : "";
    throw new Error(`No answer${wait}. Check that \`bloodsig serve\` is still running.`);
  } finally {
    clearTimeout(timer);
  }
  if (response.status === STALE) {
    sessionStorage.setItem(RELOADED, "yes");
    location.replace("/");
  }
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

export function watchSignature() {
  $("#reloaded").hidden = !sessionStorage.getItem(RELOADED);
  sessionStorage.removeItem(RELOADED);
  // A server that is down is reported when something is next scored.
  window.addEventListener("focus", () => request("/health").catch(() => {}));
}

// Runs `ask` one call at a time, and shows only the answer to the newest input.
export function latest(ask, draw, { result, problem, pending }) {
  let busy = false;
  let stale = false;
  return async () => {
    stale = true;
    if (busy) return;
    busy = true;
    result.ariaBusy = problem.ariaBusy = "true";
    pending.hidden = false;
    let outcome;
    while (stale) {
      stale = false;
      outcome = await ask().then((answer) => ({ answer }), (error) => ({ error }));
    }
    busy = false;
    result.ariaBusy = problem.ariaBusy = "false";
    pending.hidden = true;
    result.hidden = !outcome.answer;
    show(problem, outcome.error?.message ?? "");
    draw(outcome.answer);
  };
}
