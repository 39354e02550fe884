// Asks the server, and tells the user when that fails.
import { preview } from "./address.js";
import { byId, html, refill, same } from "./base.js";

const PATIENCE = 20000;
const SLOW = "No answer yet.";
const FAILED = "A request failed. If the explorer was stopped, start it again.";
let focusedBefore = null;

/** Show a message, with a button if there is something to `retry`. An empty one clears it. */
export function warn(text, retry) {
  const button = html("button", {
    onfocus: ({ relatedTarget }) => (focusedBefore = relatedTarget),
    onclick: () => (warn(""), retry()),
  }, "Try again");
  refill(byId("alert"), text ? [html("p", {}, text), ...(retry ? [button] : [])] : [], focusedBefore);
}

/** The reply of a callback, which may hold an `error`, or null if there was none. */
export async function post(name, body, retry) {
  const attempt = new AbortController();
  const timer = setTimeout(warn, PATIENCE, SLOW, () => attempt.abort());
  try {
    const response = await fetch(`callbacks/${name}`, {
      method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal: attempt.signal,
    });
    if (!response.ok) throw new Error(response.statusText);
    const reply = await response.json();
    if (byId("alert").textContent.startsWith(SLOW)) warn("");
    return reply;
  } catch {
    if (attempt.signal.aborted) return post(name, body, retry);
    warn(FAILED, retry);
    return null;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Keep a part of the page up to date with a callback. `wanted` gives the request that suits the state, or null.
 * One request is on its way at a time, so a quick drag asks for no more than the server can answer.
 * Returns the function that catches up; after a failure, its next call tries again.
 */
export function follow(name, { wanted, show, refused = (error) => warn(error, preview), failed = () => {} }) {
  let last = null;
  let isWaiting = false;
  return async function catchUp() {
    const request = wanted();
    if (isWaiting || !request || same(request, last)) return;
    isWaiting = true;
    const reply = await post(name, request, preview);
    isWaiting = false;
    if (reply && !reply.error) {
      last = request;
      show({ ...reply, request });
    } else if (same(request, wanted())) {
      failed();
      if (reply) refused(reply.error);
    }
    if (!same(request, wanted())) catchUp();
  };
}
