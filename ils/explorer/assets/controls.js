// A line for each of the most relevant columns: a lock, a slider or a list, the value and the vector.
import { change, preview, state } from "./address.js";
import { arrow, byId, byRelevance, count, html, length, refill, same, shown, svg } from "./base.js";
import { highlight } from "./map.js";

const SHOWN = 10;
const MISSING = "(missing)";
const lines = new Map();
const search = html("input", {
  id: "search", type: "search", placeholder: "Search columns", "aria-label": "Search columns",
  oninput: () => draw({ mustSort: true }),
});
const listed = html("p", { id: "listed", class: "hint" });

/** An applied answer may have stated derived cells, which from now on follow their formulas again. */
function edited(column, text) {
  const isFree = ([name]) => !shown.table.columns.some((each) => each.name === name && each.formula);
  const edits = Object.fromEntries(Object.entries(state.edits).filter(isFree));
  return { edits: { ...edits, [column.name]: text }, explained: null };
}

function quantity(column) {
  const { name, ticks, expectedTick } = column;
  const last = ticks.length - 1;
  const slider = html("input", {
    type: "range", min: 0, max: last, "aria-label": name,
    oninput: () => preview(edited(column, ticks[slider.value])),
    onchange: () => change(),
  });
  slider.disabled = !last || Boolean(column.formula);
  const box = html("input", {
    class: "value", placeholder: "missing", autocomplete: "off", "aria-label": `${name}, exact value`,
    style: `--digits:${Math.max(...ticks.map((text) => text.length))}`,
    onchange: () => change(edited(column, box.value.trim())),
  });
  box.readOnly = Boolean(column.formula);
  const track = html("div", { class: "track" }, slider);
  if (expectedTick !== null && last) {
    track.append(html("span", { class: "e", style: `--at:${expectedTick / last}`, title: `Expected: ${column.expected}` }, "e"));
  }
  const end = (text) => html("span", { class: "end", title: text }, text.replace(/ \d\d:\d\d:[\d.]+$/, ""));
  let written = null;

  function show(text, tick) {
    slider.value = ticks.includes(text) ? ticks.indexOf(text) : (tick ?? expectedTick ?? 0);
    slider.setAttribute("aria-valuetext", text);
    slider.classList.toggle("missing", text === MISSING);
    // A reply about another column leaves a half-typed value alone.
    if (written !== text || document.activeElement !== box) box.value = text === MISSING ? "" : text;
    written = text;
  }
  return { parts: [box, html("div", { class: "setter" }, end(ticks[0]), track, end(ticks[last]))], show };
}

function list(column) {
  const { name, levels, shortLevels, expected } = column;
  const select = html("select", {
    class: "setter", "aria-label": name, onchange: () => change(edited(column, select.value)),
  }, ...levels.map((level, at) => html("option", { value: level, title: level }, shortLevels[at])));
  select.disabled = Boolean(column.formula);
  const usual = html("span", { class: "usual", title: `Expected: ${expected}` },
    html("b", {}, "e "), shortLevels[levels.indexOf(expected)]);
  return { parts: [usual, select], show: (text) => (select.value = select.title = text) };
}

function toggleLock(name) {
  change({ locked: state.locked.includes(name) ? state.locked.filter((each) => each !== name) : [...state.locked, name] });
}

function line(at) {
  if (lines.has(at)) return lines.get(at);
  const column = shown.table.columns[at];
  const { parts, show } = (column.levels ? list : quantity)(column);
  const padlock = svg("svg", { viewBox: "0 0 16 16" },
    svg("path", { class: "open", d: "M5 7V4.5a3 3 0 0 1 5.8-1" }),
    svg("path", { class: "shut", d: "M5 7V5a3 3 0 0 1 6 0v2" }),
    svg("rect", { x: 3, y: 7, width: 10, height: 7, rx: 1.5 }));
  const lock = html("button", {
    class: "lock", "aria-label": `Lock ${column.name}`, onclick: () => toggleLock(column.name),
    title: column.isFrozen ? "The rules keep this column" : "Keep this column in counterfactuals",
  }, padlock);
  lock.disabled = column.isFrozen || Boolean(column.formula);
  const formula = column.formula ? html("span", { class: "hint formula" }, `= ${column.formula}`) : "";
  const [direction, remark] = [svg("path"), html("p", { class: "remark", "aria-live": "polite" })];
  const [enter, leave] = [() => highlight(at), () => highlight(null)];
  const events = { onpointerenter: enter, onpointerleave: leave, onfocusin: enter, onfocusout: leave };
  const element = html("div", { class: column.formula ? "control derived" : "control", ...events },
    lock,
    html("p", {}, html("span", { class: "name" }, column.name), formula),
    ...parts,
    svg("svg", { class: "direction", viewBox: "-16 -16 32 32", "aria-hidden": true }, direction),
    remark);
  lines.set(at, { element, show, lock, direction, remark });
  return lines.get(at);
}

/** The ten most relevant columns and those that the user has touched, or else what the search finds. */
function wanted() {
  const { table: { columns }, view: { cells, vectors } } = shown;
  const ranked = byRelevance(vectors.slice(0, -1));
  const query = search.value.trim().toLowerCase();
  if (query) return ranked.filter((at) => columns[at].name.toLowerCase().includes(query)).slice(0, 5 * SHOWN);
  const hasFocus = (at) => lines.get(at)?.element.contains(document.activeElement);
  const isTouched = (at) => cells[at].isChanged || state.locked.includes(columns[at].name) || hasFocus(at);
  return ranked.filter((at, rank) => rank < SHOWN || isTouched(at));
}

function sort() {
  const order = wanted();
  refill(byId("controls"), order.map((at) => line(at).element), search);
  const total = count(shown.table.columns.length, "column");
  listed.textContent = order.length ? `${order.length} of ${total}, by vector length` : "No column matches";
}

/** The lines keep their places while the pointer or the keyboard is at them. */
export function draw({ mustSort = false } = {}) {
  const { table, view } = shown;
  if (!view) return;
  if (mustSort || !byId("controls").matches(":hover, :focus-within, :active")) sort();
  const longest = Math.max(...view.vectors.map(length));
  const edit = (edits, name) => (Object.hasOwn(edits, name) ? edits[name] : undefined);
  for (const [at, { element, show, lock, direction, remark }] of lines) {
    if (!element.isConnected) continue;
    const [{ name, isFrozen }, cell] = [table.columns[at], view.cells[at]];
    // A value that is on its way to the server shows as the user gave it.
    const given = edit(state.edits, name);
    show(given === undefined || same(given, edit(view.request.edits, name)) ? cell.text : given, cell.tick);
    element.classList.toggle("changed", cell.isChanged);
    if (remark.textContent !== cell.remark) remark.textContent = cell.remark;
    lock.setAttribute("aria-pressed", isFrozen || state.locked.includes(name));
    const [x, y] = view.vectors[at];
    const size = Math.hypot(x, y);
    const reach = (5 + (9 * size) / longest) / size;
    const isDot = !(size > 1e-9 * longest);
    direction.setAttribute("d", isDot ? "M0 0h.1" : arrow([-x * reach, y * reach], [x * reach, -y * reach], 6));
  }
}

export function start() {
  byId("filter").replaceChildren(search, listed);
  for (const name of ["pointerleave", "focusout"]) byId("controls").addEventListener(name, () => setTimeout(draw));
}
