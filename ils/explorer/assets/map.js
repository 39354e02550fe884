// The plot of the latent space, with the expected point, the vectors, the current row and a counterfactual's path.
// Those lie in an SVG of their own, so that moving a slider does not redraw the points.
import { load } from "./address.js";
import { arrow, byRelevance, graphOf, length, plot, same, shown, svg } from "./base.js";

const LABELLED = 4;
const layer = svg("svg", { id: "overlay", "aria-hidden": true });
let highlighted = null;
let dataRanges = null; // the axes that fit the points
let ownRanges = null; // the axes as `reveal` left them

const ranges = ({ xaxis, yaxis }) => [[...xaxis.range], [...yaxis.range]];

/** The ends of the vectors, laid from the expected point to the row. */
function chain() {
  const { vectors, expected } = shown.view;
  let end = expected;
  return byRelevance(vectors)
    .filter((at) => length(vectors[at]) > 0)
    .map((at) => ({ at, from: end, to: (end = [end[0] + vectors[at][0], end[1] + vectors[at][1]]) }));
}

/** Names beside the longest arrows, each where it covers no other name and none of the `marks`, unless it is highlighted. */
function labels(links, marks) {
  const taken = marks.map(([x, y]) => ({ x, y, width: 20 }));
  const longest = links.slice(0, LABELLED).filter(({ from, to }) => Math.hypot(to[0] - from[0], to[1] - from[1]) > 22);
  return [...new Set([...links.filter(({ at }) => at === highlighted), ...longest])].flatMap(({ at, from, to }) => {
    const name = shown.table.columns[at]?.short ?? "free text";
    const [width, angle] = [7 * name.length, Math.atan2(to[1] - from[1], to[0] - from[0])];
    for (const side of [1, -1]) {
      const x = (from[0] + to[0]) / 2 + side * Math.sin(angle) * (width / 2 + 7);
      const y = (from[1] + to[1]) / 2 - side * Math.cos(angle) * 13;
      const covers = (other) => Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y) < 15;
      if (taken.some(covers) && !(at === highlighted && side < 0)) continue;
      taken.push({ x, y, width });
      return svg("text", { x, y, class: at === highlighted ? "highlighted" : "" }, name);
    }
    return [];
  });
}

const outlined = (d, kind) => svg("g", { class: kind }, svg("path", { d, class: "halo" }), svg("path", { d }));

function draw() {
  const layout = graphOf("map")?._fullLayout;
  if (!layer.isConnected || layout.uirevision !== shown.view?.request.space) return layer.replaceChildren();
  const { xaxis, yaxis } = layout;
  const pixel = ([x, y]) => [xaxis.l2p(x), yaxis.l2p(y)];
  layer.style.cssText = `left:${xaxis._offset}px;top:${yaxis._offset}px;width:${xaxis._length}px;height:${yaxis._length}px`;

  const [[ex, ey], [px, py]] = [pixel(shown.view.expected), pixel(shown.view.point)];
  const links = chain().map(({ at, from, to }) => ({ at, from: pixel(from), to: pixel(to) }));
  const shapes = [svg("path", { class: "axes", d: `M0 ${ey}H${xaxis._length}M${ex} 0V${yaxis._length}` })];
  for (const { at, from, to } of links) {
    shapes.push(outlined(arrow(from, to, 9), at === highlighted ? "vector highlighted" : "vector"));
  }
  const { answer } = shown;
  if (answer) {
    const stops = answer.paths[shown.view.request.space].map(pixel);
    const fill = shown.table.classes[answer.predicted].colour;
    shapes.push(outlined(`M${stops.join("L")}`, "path"));
    shapes.push(...stops.map(([cx, cy]) => svg("circle", { class: "stop", cx, cy, r: 3 })));
    shapes.push(svg("circle", { class: "goal", cx: stops.at(-1)[0], cy: stops.at(-1)[1], r: 8, fill }));
  }
  shapes.push(svg("path", { class: "expected", d: `M${ex} ${ey - 10}l9 15h-18z` }));
  shapes.push(outlined(`M${px - 11} ${py}h22M${px} ${py - 11}v22`, "current"));
  layer.replaceChildren(...shapes, ...labels(links, [[ex, ey], [px, py]]));
}

/** Draw, and move the axes so that all of it shows, unless the user has zoomed. */
export function reveal() {
  draw();
  if (!layer.childElementCount) return;
  const graph = graphOf("map");
  const now = ranges(graph._fullLayout);
  if (graph._fullLayout.xaxis.autorange) dataRanges = now;
  else if (!same(now, ownRanges)) return;

  const points = [shown.view.expected, ...chain().map(({ to }) => to), ...(shown.answer?.paths[shown.view.request.space] ?? [])];
  const needed = dataRanges.map(([low, high], axis) => {
    const values = points.map((point) => point[axis]);
    const [least, most] = [Math.min(low, ...values), Math.max(high, ...values)];
    const margin = (most - least) / 12;
    return [least < low ? least - margin : low, most > high ? most + margin : high];
  });
  const isInside = points.every((point) => now.every(([low, high], axis) => low <= point[axis] && point[axis] <= high));
  const isFarTooWide = now.every(([low, high], axis) => high - low > 1.5 * (needed[axis][1] - needed[axis][0]));
  if (isInside && !isFarTooWide) return;
  Plotly.relayout(graph, { "xaxis.range": needed[0], "yaxis.range": needed[1] });
  ownRanges = ranges(graph._fullLayout);
}

/** A click loads its row, once it is clear that it was not half of a double click. */
function listenForClicks(graph) {
  const delay = graph._context.doubleClickDelay;
  let doubledAt = -Infinity;
  graph.on("plotly_doubleclick", () => (doubledAt = performance.now()));
  graph.on("plotly_click", ({ points }) => {
    const clickedAt = performance.now();
    setTimeout(() => {
      if (doubledAt > clickedAt - delay) return;
      // Plotly leaves the focus where it is, and a half-typed value would go to the new row.
      if (document.activeElement.matches(".value")) document.activeElement.blur();
      load(points[0].customdata);
    }, delay);
  });
}

export async function show(figure) {
  await plot("map", figure);
  if (!layer.isConnected) {
    const graph = graphOf("map");
    graph.querySelector(".hoverlayer").closest("svg").before(layer); // below the hover labels
    for (const event of ["plotly_afterplot", "plotly_relayouting"]) graph.on(event, draw);
    listenForClicks(graph);
  }
  reveal();
}

export function highlight(at) {
  highlighted = at;
  draw();
}
