// All that the user has chosen. It is kept after the "#" of the address, which a browser sends to no server.
import { same } from "./base.js";

/** Replace a part of it through `change`, and never write into one. */
export const state = read(location.hash);
const listeners = [];
let isLastStepVoid = false;

function read(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const under = (prefix) => Object.fromEntries(
    [...fields].filter(([key]) => key.startsWith(prefix)).map(([key, text]) => [key.slice(prefix.length), text]));
  return {
    row: Number(fields.get("row") ?? 1),
    edits: under("set."), // a column's name, and its new text
    space: fields.get("space") === "ils" ? "ils" : "cvae",
    locked: fields.getAll("lock"),
    aim: fields.get("aim") ?? "",
    explained: fields.has("answers") ? under("from.") : null, // the edits that the answers start from
    a: fields.get("a") ?? "", // the groups, as groups.py reads them
    b: fields.get("b") ?? "",
  };
}

function write({ row, edits, space, locked, aim, explained, a, b }) {
  const under = (prefix, texts) => Object.entries(texts ?? {}).map(([name, text]) => [prefix + name, text]);
  const optional = { space: space === "ils" && space, aim, answers: explained && "yes", a, b };
  return `#${new URLSearchParams([
    ["row", row],
    ...under("set.", edits),
    ...locked.map((name) => ["lock", name]),
    ...Object.entries(optional).filter(([, value]) => value),
    ...under("from.", explained),
  ])}`;
}

/** Change the state, but not yet the address: a slider's whole drag is one step. */
export function preview(changes = {}) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

/** Change the state, as a step that Back undoes. */
export function change(changes = {}) {
  preview(changes);
  if (same(state, read(location.hash))) return;
  history[isLastStepVoid ? "replaceState" : "pushState"](null, "", write(state));
  isLastStepVoid = false;
}

/** Take back a step that the server refused, so that the history does not keep it. */
export function retract(changes) {
  const isRecorded = same(state, read(location.hash)); // a drag is not, until it ends
  Object.assign(state, changes);
  if (isRecorded) history.replaceState(null, "", write(state));
  isLastStepVoid ||= isRecorded;
}

export const onChange = (listener) => listeners.push(listener);
export const load = (row) => change({ row, edits: {}, explained: null });

addEventListener("popstate", () => {
  isLastStepVoid = false;
  preview(read(location.hash));
});
