// The user's actions, and the requests that they send through Dash.
(() => {
  const { byId, html, state } = ILS;
  const PATIENCE = 30000;
  const METHODS = {
    cvae: "Conditional VAE, with vectors from Kernel SHAP",
    ils: "Linear ILS map, with exact vectors",
  };
  const channels = { row: {}, search: {}, download: {} };
  let sent = 0;
  let original = null; // the codes of the row as it is in the table
  let version = 0; // counts the changes that make a search out of date

  /** One request of a kind is on its way at a time, and only the newest waits behind it. */
  function ask(name, details, onReply) {
    const channel = channels[name];
    if (channel.request) return (channel.next = [details, onReply]);
    channel.request = { id: ++sent, position: state.position, edits: { ...state.edits }, space: state.space, ...details };
    channel.onReply = onReply;
    channel.timer = setTimeout(() => {
      warn("No answer yet. If the explorer was stopped, start it again and reload this page.");
    }, PATIENCE);
    ILS.store(`${name}-request`, channel.request);
  }

  function receive(reply) {
    const [name, channel] = Object.entries(channels).find(([, each]) => each.request?.id === reply.id) ?? [];
    if (!channel) return;
    const { request, onReply, next, timer } = channel;
    clearTimeout(timer);
    channels[name] = {};
    if (next) ask(name, ...next);
    warn(reply.error ?? "");
    onReply(reply, request);
  }

  const warn = (text) => (byId("alert").textContent = text);

  function refresh() {
    ask("row", {}, (reply, { position, space, edits }) => {
      if (position !== state.position) return;
      if (reply.error) return restore();
      const isNew = ILS.view?.position !== position || ILS.view.space !== space;
      if (!Object.keys(edits).length) original = reply.codes;
      ILS.view = { ...reply, position, space, edits };
      byId("row-label").textContent = reply.label;
      drawPrediction();
      ILS.controls.draw({ force: isNew });
      ILS.overlay.reveal();
      document.body.dataset.busy = ILS.isWaiting("row");
    });
    document.body.dataset.busy = true;
  }

  /** Go back to the last row that the model accepted, so that the controls and the prediction agree. */
  function restore() {
    if (!ILS.view || ILS.isWaiting("row")) return;
    Object.assign(state, { position: ILS.view.position, edits: { ...ILS.view.edits } });
    byId("row-number").value = state.position + 1;
    ILS.controls.draw();
    document.body.dataset.busy = false;
  }

  function drawPrediction() {
    const { probabilities, predicted } = ILS.view;
    const { classes } = ILS.table;
    const named = (at) => [
      html("i", { style: `color:${classes[at].colour}` }, classes[at].glyph),
      html("span", { title: classes[at].name }, classes[at].name),
      `: ${ILS.percent(probabilities[at])}`,
    ];
    const others = [...probabilities.keys()].filter((at) => at !== predicted);
    others.sort((a, b) => probabilities[b] - probabilities[a]);
    const bar = probabilities.map((share, at) => html("span", {
      style: `flex:${share};background:${classes[at].colour}`, title: `${classes[at].name}: ${ILS.percent(share)}`,
    }));
    byId("prediction").replaceChildren(
      html("span", { class: "hint" }, "Prediction"),
      html("p", {}, html("strong", {}, ...named(predicted)), html("span", { class: "other" }, ...named(others[0]))),
      html("div", { class: "bar" }, ...bar));
  }

  function showAnswers(answers, note = "") {
    Object.assign(state, { answers, chosen: 0 });
    const cards = answers.map((answer, at) => {
      const choose = () => {
        state.chosen = at;
        cards.forEach((card, other) => card.classList.toggle("chosen", other === at));
        ILS.overlay.reveal();
      };
      const apply = () => {
        state.edits = { ...answer.edits };
        version++;
        choose();
        refresh();
      };
      return html("div", { class: at ? "answer" : "answer chosen", onpointerenter: choose },
        html("p", {}, answer.sentence),
        html("button", { onclick: apply, onfocus: choose }, "Apply to the sliders"));
    });
    byId("answers").replaceChildren(...cards, ...(note ? [html("p", { class: "note" }, note)] : []));
    ILS.overlay.reveal();
  }

  function forgetAnswers() {
    version++;
    showAnswers([]);
    const names = [...state.locked].map((at) => ILS.table.columns[at].name);
    byId("locks").textContent = names.length ? `Locked: ${names.join(", ")}` : "No column is locked.";
  }

  function find() {
    const asked = ++version;
    const target = byId("target").value;
    showAnswers([], "Searching…");
    ask("search", { locked: [...state.locked], target: target === "" ? null : Number(target) }, (reply) => {
      if (asked === version) showAnswers(reply.answers ?? [], reply.reason ?? "");
    });
  }

  function download() {
    ask("download", { answers: state.answers.map(({ edits }) => edits) }, ({ file }) => file && ILS.store("file", file));
  }

  function setSpace(space) {
    state.space = space;
    for (const each in METHODS) byId(`space-${each}`).setAttribute("aria-pressed", each === space);
    byId("method").textContent = METHODS[space];
    ILS.store("space", space);
    refresh();
  }

  Object.assign(ILS, {
    isWaiting: (name) => Boolean(channels[name].request),

    load(position) {
      if (position !== state.position) original = null;
      Object.assign(state, { position, edits: {} });
      byId("row-number").value = position + 1;
      forgetAnswers();
      refresh();
    },

    edit(at, code) {
      if (code === original?.[at]) delete state.edits[at];
      else state.edits[at] = code;
      forgetAnswers();
      refresh();
    },

    toggleLock(at) {
      if (!state.locked.delete(at)) state.locked.add(at);
      forgetAnswers();
      ILS.controls.draw();
    },
  });

  function start(table) {
    if (!byId("controls")) return void setTimeout(start, 10, table);
    ILS.table = table;
    ILS.controls.start();
    ILS.groups.start();
    byId("find").onclick = find;
    byId("download").onclick = download;
    byId("reset").onclick = () => (state.locked.clear(), ILS.load(state.position));
    for (const space in METHODS) byId(`space-${space}`).onclick = () => setSpace(space);
    forgetAnswers();
    setSpace(state.space);
  }

  window.dash_clientside = {
    ...window.dash_clientside,
    explorer: {
      start,
      receive,
      group: ILS.groups.update,
      click(clicked) {
        if (!clicked) return;
        // Plotly leaves the focus where it is, and a half-typed value would go to the new row.
        document.activeElement.blur();
        ILS.load(clicked.points[0].customdata - 1);
        // Dash ignores a second click on the same point unless the first is forgotten.
        dash_clientside.set_props("map", { clickData: null });
      },
      map(figure) {
        ILS.overlay.followFigure(figure.layout.uirevision);
        return { data: figure.data.map((trace) => ({ ...trace })), layout: structuredClone(figure.layout) };
      },
    },
  };
})();
