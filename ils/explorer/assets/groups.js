// The two plots for choosing groups, and the cards that compare them.
import { change, state } from "./address.js";
import { byId, count, graphOf, plot, same } from "./base.js";
import { follow } from "./requests.js";

const drawn = { a: null, b: null };
let figure = null;
let isSeen = false;
let comparison = { request: { a: "", b: "" }, rows: { a: [], b: [] } };

const followComparison = follow("compare", {
  wanted: () => (same(comparison.request, { a: state.a, b: state.b }) ? null : { a: state.a, b: state.b }),
  show(reply) {
    comparison = reply;
    dash_clientside.set_props("differences", { children: reply.cards });
    draw();
  },
});

/** A lasso is kept as its outline, with the space in which it was drawn. */
function describe({ x, y }) {
  const corners = x.flatMap((_, at) => [x[at], y[at]]).map((value) => Number(value.toFixed(5)));
  return `${figure.layout.uirevision}:${corners}`;
}

function outlines(group) {
  const [space, corners] = group.split(":");
  if (space !== figure.layout.uirevision) return [];
  const path = `M${corners.match(/[^,]+,[^,]+/g).join("L")}Z`;
  return [{ type: "path", path, line: { color: "#18212c", width: 1, dash: "dot" } }];
}

function draw() {
  for (const name of "ab") {
    const [group, rows] = [comparison.request[name], new Set(comparison.rows[name])];
    byId(`count-${name}`).textContent = count(rows.size, "row");
    if (!figure || !isSeen) continue;
    const [wasDrawn, key] = [drawn[name], [figure.layout.uirevision, group]];
    if (same(wasDrawn, key)) continue;
    drawn[name] = key;
    const chosen = ({ customdata }) => [...customdata.keys()].filter((at) => rows.has(customdata[at]));
    const data = figure.data.map((trace) => ({ ...trace, selectedpoints: group ? chosen(trace) : null }));
    const layout = { ...figure.layout, dragmode: "lasso", shapes: outlines(group), selectionrevision: performance.now() };
    plot(`lasso-${name}`, { data, layout }).then(() => wasDrawn || listen(name));
  }
}

function listen(name) {
  const graph = graphOf(`lasso-${name}`);
  // Plotly also reports a selection, without an outline, when a new figure removes the lasso.
  graph.on("plotly_selected", (event) => event?.lassoPoints && change({ [name]: describe(event.lassoPoints) }));
  graph.on("plotly_deselect", () => change({ [name]: "" }));
}

export function show(newFigure) {
  figure = newFigure;
  draw();
}

export function update() {
  for (const name of "ab") byId(`choose-${name}`).value = /^(cvae|ils):/.test(state[name]) ? "lasso" : state[name];
  followComparison();
}

export function start() {
  for (const name of "ab") byId(`choose-${name}`).onchange = ({ target }) => change({ [name]: target.value });
  // Drawing the points twice more would hold up the top of the page.
  new IntersectionObserver((entries) => {
    isSeen = entries.at(-1).isIntersecting;
    draw();
  }).observe(document.querySelector(".groups"));
}
