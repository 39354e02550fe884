// Starts the page, and keeps the row, its prediction and the plot in step with the state.
import { change, onChange, preview, retract, state } from "./address.js";
import * as answers from "./answers.js";
import { byId, html, same, shown, until } from "./base.js";
import * as controls from "./controls.js";
import * as groups from "./groups.js";
import * as map from "./map.js";
import * as picker from "./picker.js";
import { follow, warn } from "./requests.js";

const METHODS = {
  cvae: "Conditional VAE, with Shapley vectors",
  ils: "Linear ILS map, with exact vectors",
};
let accepted = { row: 1, edits: {}, explained: null }; // the last row that the model took

const wantedRow = () => ({ row: state.row, edits: state.edits, space: state.space });

const followRow = follow("row", {
  wanted: wantedRow,
  show(view) {
    const isNew = view.request.row !== shown.view?.request.row || view.request.space !== shown.view.request.space;
    shown.view = view;
    drawPrediction();
    draw({ mustSort: isNew });
    map.reveal();
  },
  // The controls go back to the row that the prediction is about.
  refused(error) {
    if (!same([accepted.row, accepted.edits], [state.row, state.edits])) {
      retract(accepted);
      preview();
    }
    warn(error, shown.view && same(shown.view.request, wantedRow()) ? null : preview);
  },
});

const followFigure = follow("figure", {
  wanted: () => ({ space: state.space }),
  show: (figure) => map.show(figure).then(() => groups.show(figure)),
});

function draw(options) {
  const isCurrent = same(shown.view?.request, wantedRow());
  if (isCurrent) accepted = { row: state.row, edits: state.edits, explained: state.explained };
  document.body.dataset.busy = !isCurrent;
  for (const space in METHODS) byId(`space-${space}`).setAttribute("aria-pressed", space === state.space);
  byId("method").textContent = METHODS[state.space];
  picker.draw();
  controls.draw(options);
}

function drawPrediction() {
  const { probabilities, predicted } = shown.view;
  const { classes } = shown.table;
  const percent = (at) => `${(100 * probabilities[at]).toFixed(1)}%`;
  const named = (at) => [
    html("i", { style: `color:${classes[at].colour}` }, classes[at].glyph),
    html("span", { title: classes[at].name }, classes[at].short),
    `: ${percent(at)}`,
  ];
  const others = [...probabilities.keys()].filter((at) => at !== predicted);
  others.sort((a, b) => probabilities[b] - probabilities[a]);
  const bar = probabilities.map((share, at) => html("span", {
    style: `flex:${share};background:${classes[at].colour}`, title: `${classes[at].name}: ${percent(at)}`,
  }));
  byId("prediction").replaceChildren(
    html("span", { class: "hint" }, "Predicted"),
    html("p", {}, html("strong", {}, ...named(predicted)), html("span", { class: "other" }, ...named(others[0]))),
    html("div", { class: "bar" }, ...bar));
}

export async function start(table) {
  shown.table = table;
  await until(() => byId("controls"));
  for (const part of [picker, controls, answers, groups]) part.start();
  byId("reset").onclick = () => change({ edits: {}, locked: [], explained: null });
  for (const space in METHODS) byId(`space-${space}`).onclick = () => change({ space });
  onChange(() => {
    warn("");
    followRow();
    followFigure();
    draw();
    answers.update();
    groups.update();
  });
  preview();
}
