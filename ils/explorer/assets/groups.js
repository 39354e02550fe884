// The two plots for choosing groups. A group is a list of row numbers, so it outlives a change of space.
ILS.groups = (() => {
  const { byId } = ILS;
  const watched = new WeakSet();

  function choose(name, predicted) {
    byId(`choose-${name}`).value = predicted;
    ILS.store(`preset-${name}`, { predicted, at: performance.now() });
  }

  function start() {
    for (const name of "ab") byId(`choose-${name}`).onchange = ({ target }) => choose(name, target.value);
  }

  /** Dash does not tell a double click from the other ways in which a selection ends. */
  function clearOnDoubleClick(name) {
    const graph = document.querySelector(`#lasso-${name} .js-plotly-plot`);
    if (!graph || watched.has(graph)) return;
    watched.add(graph);
    graph.on("plotly_deselect", () => choose(name, ""));
  }

  /** Dash callback: the group's figure and rows, after a lasso, a choice from its list or a new figure. */
  function update(figure, selection, preset, rows, id) {
    const { no_update: unchanged, callback_context: context } = dash_clientside;
    const name = id.at(-1);
    const changed = (input) => context.triggered.some(({ prop_id }) => prop_id.startsWith(input));
    // Plotly also reports an empty selection when a new figure removes the lasso's outline.
    const isLasso = changed("lasso") && Boolean(selection?.lassoPoints ?? selection?.range);
    if (!figure || !(isLasso || changed("preset") || changed("figure"))) return [unchanged, unchanged];
    clearOnDoubleClick(name);
    if (isLasso) {
      rows = selection.points.map((point) => figure.data[point.curveNumber].customdata[point.pointNumber]);
      byId(`choose-${name}`).value = rows.length ? "lasso" : "";
    } else if (changed("preset")) {
      rows = figure.data.find((trace) => String(trace.meta.class) === preset.predicted)?.customdata ?? [];
    }
    byId(`count-${name}`).textContent = ILS.count(rows?.length ?? 0, "row");

    const members = new Set(rows);
    const data = figure.data.map((trace) => ({
      ...trace,
      selectedpoints: members.size ? [...trace.customdata.keys()].filter((at) => members.has(trace.customdata[at])) : null,
    }));
    const layout = { ...structuredClone(figure.layout), dragmode: "lasso", selectionrevision: performance.now() };
    return [isLasso && !changed("figure") ? unchanged : { data, layout }, isLasso || changed("preset") ? rows : unchanged];
  }

  return { start, update };
})();
