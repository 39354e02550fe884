// A line for each of the most relevant columns: a lock, a slider or a list, the value and the vector.
ILS.controls = (() => {
  const { byId, html, svg, state } = ILS;
  const SHOWN = 10;
  const DAY = 86400;
  const lines = new Map();
  let query = "";
  let isHeld = false;

  /** How a value is typed: the input's type, and the passage between its text and a code. */
  function entry(column) {
    if (column.kind === "duration") {
      const [name, seconds] = column.unit;
      return { type: "number", name, write: (code) => code / seconds, read: (text) => text * seconds };
    }
    if (column.kind === "number") return { type: "number", write: (code, text) => text, read: Number };
    const hasTime = column.step < DAY;
    return {
      type: hasTime ? "datetime-local" : "date",
      write: (code, text) => text.replace(" ", "T"),
      read: (text) => Date.parse(hasTime ? `${text}Z` : text) / 1000,
    };
  }

  function quantity(column, at) {
    const { low, high, step, stride, expected } = column;
    const tidy = (code) => Number(code.toPrecision(15));
    const [min, max] = [tidy(Math.floor(low / stride) * stride), tidy(Math.ceil(high / stride) * stride)];
    const set = (code) => ILS.edit(at, Math.min(high, Math.max(low, tidy(Math.round(code / step) * step))));
    const typed = entry(column);
    const slider = html("input", {
      type: "range", min, max, step: stride, "aria-label": column.name,
      oninput: () => set(slider.valueAsNumber),
    });
    let isTyping = false;
    const commit = () => {
      if (!isTyping) return;
      isTyping = false;
      if (box.value) set(typed.read(box.value));
      else if (column.hasMissing && !box.validity.badInput) ILS.edit(at, null);
      else show(ILS.view.codes[at], ILS.view.texts[at]);
    };
    const box = html("input", {
      type: typed.type, step: "any", class: "value", placeholder: "missing", style: `--digits:${column.digits}`,
      "aria-label": `${column.name}, exact value`, title: typed.name ?? "",
      oninput: () => (isTyping = true),
      // A date input reports a change at each digit of the year, so only Enter or leaving it counts.
      onkeydown: (event) => event.key === "Enter" && commit(),
      onchange: () => typed.type === "number" && commit(),
      onblur: commit,
    });
    const scale = html("div", { class: "scale" }, html("span", {}, column.lowText), html("span", {}, column.highText));
    const track = html("div", { class: "track" }, slider, scale);
    if (expected !== null && max > min) {
      const share = (expected - min) / (max - min);
      track.append(html("span", { class: "e", style: `--at:${share}`, title: `Expected: ${column.expectedText}` }, "e"));
    }
    slider.disabled = low === high;
    // A column of ones and blanks has no range, but can still be set or emptied.
    box.disabled = slider.disabled && !(column.hasMissing && expected !== null);

    function show(code, text) {
      if (!isHeld || document.activeElement !== slider) slider.value = code ?? expected ?? low;
      slider.setAttribute("aria-valuetext", text);
      slider.classList.toggle("missing", code === null);
      const written = code === null ? "" : String(typed.write(code, text));
      // Writing the same text again would move the caret.
      if (!isTyping && box.value !== written) box.value = written;
    }
    return { parts: [track, box], show };
  }

  function list(column, at) {
    const options = column.levels.map((level, code) => html("option", { value: code }, level));
    if (column.hasMissing) options.push(html("option", { value: "" }, "(missing)"));
    const select = html("select", {
      "aria-label": column.name,
      onchange: () => ILS.edit(at, select.value === "" ? null : Number(select.value)),
    }, ...options);
    const title = `Expected: ${column.expectedText}`;
    const usual = html("span", { class: "usual", title }, html("b", {}, "e "), column.expectedText);
    return { parts: [select, usual], show: (code) => (select.value = code ?? "") };
  }

  function line(at) {
    if (lines.has(at)) return lines.get(at);
    const column = ILS.table.columns[at];
    const { parts, show } = (column.levels ? list : quantity)(column, at);
    const padlock = svg("svg", { viewBox: "0 0 16 16" },
      svg("path", { class: "open", d: "M5 7V4.5a3 3 0 0 1 5.8-1" }),
      svg("path", { class: "shut", d: "M5 7V5a3 3 0 0 1 6 0v2" }),
      svg("rect", { x: 3, y: 7, width: 10, height: 7, rx: 1.5 }));
    const lock = html("button", {
      class: "lock", "aria-label": `Lock ${column.name}`, title: "Keep this column in counterfactuals",
      onclick: () => ILS.toggleLock(at),
    }, padlock);
    const arrow = svg("path");
    const point = (on) => () => ILS.overlay.highlight(on ? at : null);
    const element = html("div", { class: "control", onpointerenter: point(true), onpointerleave: point(false) },
      lock,
      html("span", { class: "name", title: column.name }, column.name),
      ...parts,
      svg("svg", { class: "direction", viewBox: "-16 -16 32 32", "aria-hidden": true }, arrow));
    element.addEventListener("focusin", point(true));
    element.addEventListener("focusout", point(false));
    lines.set(at, { element, show, lock, arrow });
    return lines.get(at);
  }

  /** The ten most relevant columns and those that the user has touched, or else what the search finds. */
  function wanted() {
    const ranked = ILS.byRelevance(ILS.view.vectors.slice(0, -1));
    const matches = (at) => ILS.table.columns[at].name.toLowerCase().includes(query);
    if (query) return ranked.filter(matches).slice(0, 5 * SHOWN);
    return ranked.filter((at, rank) => rank < SHOWN || at in state.edits || state.locked.has(at));
  }

  function sort() {
    const order = wanted();
    const panel = byId("controls");
    const elements = order.map((at) => line(at).element);
    if (elements.length !== panel.children.length || elements.some((each, at) => each !== panel.children[at])) {
      panel.replaceChildren(...elements);
    }
    const total = ILS.count(ILS.table.columns.length, "column");
    byId("listed").textContent = order.length ? `${order.length} of ${total}, the largest vector first.` : "No column matches.";
  }

  /** Show the last reply. The lines keep their places while the pointer or the keyboard is at them. */
  function draw({ force = false } = {}) {
    const { view } = ILS;
    const panel = byId("controls");
    if (!view) return;
    const isInUse = isHeld || panel.matches(":hover") || panel.contains(document.activeElement);
    if (force || !isInUse) sort();
    const longest = Math.max(...view.vectors.map(ILS.length));
    for (const [at, { element, show, lock, arrow }] of lines) {
      if (!element.isConnected) continue;
      if (isHeld || !ILS.isWaiting("row")) show(view.codes[at], view.texts[at]);
      element.classList.toggle("changed", at in state.edits);
      lock.setAttribute("aria-pressed", state.locked.has(at));
      const [x, y] = view.vectors[at];
      const size = Math.hypot(x, y);
      const reach = (5 + (9 * size) / longest) / size;
      const isDot = !(size > 1e-9 * longest);
      arrow.setAttribute("d", isDot ? "M0 0h.1" : ILS.arrow([-x * reach, y * reach], [x * reach, -y * reach], 6));
    }
  }

  function start() {
    const panel = byId("controls");
    const rows = ILS.table.rows;
    const number = html("input", {
      id: "row-number", type: "number", min: 1, max: rows, value: 1,
      onchange: () => ILS.load(Math.min(rows, Math.max(1, Math.round(number.valueAsNumber) || 1)) - 1),
    });
    const search = html("input", {
      id: "search", type: "search", placeholder: "Search columns", "aria-label": "Search columns",
      oninput: () => ((query = search.value.trim().toLowerCase()), draw({ force: true })),
    });
    const picker = html("label", {}, html("b", {}, "Row"), number, `of ${rows.toLocaleString("en")}`);
    byId("picker").replaceChildren(picker, search, html("p", { id: "row-label" }));

    const redraw = () => setTimeout(draw);
    panel.addEventListener("pointerdown", (event) => (isHeld = event.target.type === "range"));
    for (const release of ["pointerup", "pointercancel"]) addEventListener(release, () => ((isHeld = false), redraw()));
    panel.addEventListener("pointerleave", redraw);
    panel.addEventListener("focusout", redraw);
  }

  return { start, draw };
})();
