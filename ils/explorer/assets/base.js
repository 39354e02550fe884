// What the other modules share. Users' text enters the page only as text nodes and attribute values.

/** What the server has told the page. What the user has chosen is in address.js. */
export const shown = {
  table: null, // the columns and classes
  view: null, // the last reply about the row, with its request
  answer: null, // the counterfactual whose path is drawn
};

export const byId = (id) => document.getElementById(id);
export const length = ([x, y]) => Math.hypot(x, y);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function fill(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

/** As `replaceChildren`, but the keyboard keeps its place, or goes to `fallback` if that place is gone. */
export function refill(parent, children, fallback) {
  if (children.length === parent.children.length && children.every((each, at) => each === parent.children[at])) return;
  const focused = document.activeElement;
  const hadFocus = parent.contains(focused);
  parent.replaceChildren(...children);
  if (hadFocus) (focused.isConnected ? focused : fallback)?.focus({ preventScroll: true });
}

/** Wait for what Dash gives no signal of. */
export async function until(test) {
  while (!test()) await new Promise((resolve) => setTimeout(resolve, 10));
}

let figures = 0;
export const graphOf = (id) => document.querySelector(`#${id} .js-plotly-plot`);

/** Give a graph a copy of a figure, and wait until Plotly has drawn it. */
export async function plot(id, { data, layout }) {
  const meta = ++figures;
  // A hover label with the row's cells would hide all of a small plot.
  const fitted = (template) => (byId(id).clientHeight < 350 ? template.replace("%{hovertext}", "") : template);
  const traces = data.map((trace) => ({ ...trace, hovertemplate: fitted(trace.hovertemplate) }));
  const figure = { data: traces, layout: { ...structuredClone(layout), meta } };
  dash_clientside.set_props(id, { figure });
  await until(() => graphOf(id)?._fullLayout?.meta >= meta);
}

/** Positions of the vectors, from the largest down. */
export const byRelevance = (vectors) => [...vectors.keys()].sort((a, b) => length(vectors[b]) - length(vectors[a]));

/** The path of an arrow between two points, in pixels. */
export function arrow([x0, y0], [x1, y1], head) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  const size = Math.min(head, 0.6 * Math.hypot(x1 - x0, y1 - y0));
  const barb = (turn) => `${x1 - size * Math.cos(angle + turn)} ${y1 - size * Math.sin(angle + turn)}`;
  return `M${x0} ${y0}L${x1} ${y1}M${barb(0.45)}L${x1} ${y1}L${barb(-0.45)}`;
}
