// The expected point, the vectors, the current row and a counterfactual's path.
// They lie in an SVG of their own, so that moving a slider does not redraw the scatter plot.
ILS.overlay = (() => {
  const { svg, state } = ILS;
  const LABELLED = 4;
  const layer = svg("svg", { id: "overlay", "aria-hidden": true });
  let highlighted = null;
  let ownRanges = null;

  const plot = () => document.querySelector("#map .js-plotly-plot");
  const ranges = ({ xaxis, yaxis }) => [xaxis.range, yaxis.range];

  /** The ends of the vectors, laid from the expected point to the row. */
  function chain() {
    const { vectors, expected } = ILS.view;
    let end = expected;
    return ILS.byRelevance(vectors)
      .filter((at) => ILS.length(vectors[at]) > 0)
      .map((at) => ({ at, from: end, to: (end = [end[0] + vectors[at][0], end[1] + vectors[at][1]]) }));
  }

  /** Names beside the longest arrows, each where it covers no other name and none of the `marks`. */
  function labels(links, marks) {
    const taken = marks.map(([x, y]) => ({ x, y, width: 20 }));
    const longest = links.slice(0, LABELLED).filter(({ from, to }) => Math.hypot(to[0] - from[0], to[1] - from[1]) > 22);
    return [...new Set([...links.filter(({ at }) => at === highlighted), ...longest])].flatMap(({ at, from, to }) => {
      const name = (ILS.table.columns[at]?.name ?? "free text").slice(0, 24);
      const [width, angle] = [7 * name.length, Math.atan2(to[1] - from[1], to[0] - from[0])];
      for (const side of [1, -1]) {
        const x = (from[0] + to[0]) / 2 + side * Math.sin(angle) * (width / 2 + 7);
        const y = (from[1] + to[1]) / 2 - side * Math.cos(angle) * 13;
        if (taken.some((other) => Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y) < 15)) continue;
        taken.push({ x, y, width });
        return svg("text", { x, y, class: at === highlighted ? "highlighted" : "" }, name);
      }
      return [];
    });
  }

  const outlined = (d, kind) => svg("g", { class: kind }, svg("path", { d, class: "halo" }), svg("path", { d }));

  function draw() {
    const graph = plot();
    const layout = graph?._fullLayout;
    if (!ILS.view || !layout?.xaxis?._length || layout.uirevision !== ILS.view.space) return layer.replaceChildren();
    if (!layer.isConnected) {
      graph.querySelector(".hoverlayer").closest("svg").before(layer); // below the hover labels
      for (const event of ["plotly_afterplot", "plotly_relayouting"]) graph.on(event, draw);
    }
    const { xaxis, yaxis } = layout;
    const pixel = ([x, y]) => [xaxis.l2p(x), yaxis.l2p(y)];
    layer.style.cssText = `left:${xaxis._offset}px;top:${yaxis._offset}px;width:${xaxis._length}px;height:${yaxis._length}px`;

    const [[ex, ey], [px, py]] = [pixel(ILS.view.expected), pixel(ILS.view.point)];
    const links = chain().map(({ at, from, to }) => ({ at, from: pixel(from), to: pixel(to) }));
    const shapes = [svg("path", { class: "axes", d: `M0 ${ey}H${xaxis._length}M${ex} 0V${yaxis._length}` })];
    for (const { at, from, to } of links) {
      shapes.push(outlined(ILS.arrow(from, to, 9), at === highlighted ? "vector highlighted" : "vector"));
    }
    const answer = state.answers[state.chosen];
    if (answer) {
      const stops = answer.paths[ILS.view.space].map(pixel);
      const fill = ILS.table.classes[answer.predicted].colour;
      shapes.push(outlined(`M${stops.join("L")}`, "path"));
      shapes.push(...stops.map(([cx, cy]) => svg("circle", { class: "stop", cx, cy, r: 3 })));
      shapes.push(svg("circle", { class: "goal", cx: stops.at(-1)[0], cy: stops.at(-1)[1], r: 8, fill }));
    }
    shapes.push(svg("path", { class: "expected", d: `M${ex} ${ey - 10}l9 15h-18z` }));
    shapes.push(outlined(`M${px - 11} ${py}h22M${px} ${py - 11}v22`, "current"));
    layer.replaceChildren(...shapes, ...labels(links, [[ex, ey], [px, py]]));
  }

  /** Draw, and widen the axes if anything would fall outside them, unless the user has zoomed. */
  function reveal() {
    draw();
    const graph = plot();
    if (!layer.childElementCount) return;
    const layout = graph._fullLayout;
    if (!layout.xaxis.autorange && JSON.stringify(ranges(layout)) !== ownRanges) return;
    const path = state.answers[state.chosen]?.paths[ILS.view.space] ?? [];
    const points = [ILS.view.expected, ...chain().map(({ to }) => to), ...path];
    const [x, y] = ranges(layout).map(([low, high], axis) => {
      const values = points.map((point) => point[axis]);
      const [least, most, margin] = [Math.min(...values), Math.max(...values), (high - low) / 12];
      return [least < low ? least - margin : low, most > high ? most + margin : high];
    });
    if (JSON.stringify([x, y]) === JSON.stringify(ranges(layout))) return;
    Plotly.relayout(graph, { "xaxis.range": x, "yaxis.range": y }).then(() => {
      ownRanges = JSON.stringify(ranges(graph._fullLayout));
    });
  }

  /** Reveal once Plotly has drawn the figure of `space`; Dash gives no signal for that. */
  function followFigure(space) {
    if (space !== state.space) return;
    if (plot()?._fullLayout?.uirevision === space) requestAnimationFrame(reveal);
    else setTimeout(followFigure, 20, space);
  }

  return { reveal, followFigure, highlight: (at) => ((highlighted = at), draw()) };
})();
