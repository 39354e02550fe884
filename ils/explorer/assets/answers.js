// Finds counterfactuals, applies one, and downloads them. They follow the locks and the class aimed for.
import { change, state } from "./address.js";
import { byId, html, refill, same, shown } from "./base.js";
import { reveal } from "./map.js";
import { follow, post, warn } from "./requests.js";

let found = null; // the last reply, with its request

const wanted = () => state.explained && { row: state.row, edits: state.explained, locked: state.locked, aim: state.aim };
const current = () => (wanted() && same(found?.request, wanted()) ? found : null);
const note = (text) => html("p", { class: "note" }, text);

const followSearch = follow("search", {
  wanted,
  show(reply) {
    found = { ...reply, cards: reply.answers.map(card) };
    draw();
  },
  failed: () => draw("The search failed."),
});

function card(answer) {
  const point = () => choose(answer);
  const apply = () => change({ edits: answer.edits });
  return html("div", { class: "answer", onpointerenter: point },
    html("p", {}, answer.sentence),
    html("button", { onclick: apply, onfocus: point }, "Apply"));
}

function choose(answer) {
  shown.answer = answer;
  found?.cards.forEach((each, at) => each.classList.toggle("chosen", found.answers[at] === answer));
  reveal();
}

function draw(status = "Searching…") {
  const { answers = [], cards = [], reason = status } = current() ?? {};
  refill(byId("answers"), cards.length || !wanted() ? cards : [note(reason)], byId("find"));
  if (!answers.includes(shown.answer)) choose(answers[0]);
}

async function download() {
  const answers = (current()?.answers ?? []).map(({ edits }) => edits);
  const body = { row: state.row, edits: state.explained ?? state.edits, answers };
  const data = await post("download", body, download);
  if (data?.error) warn(data.error);
  else if (data) dash_clientside.set_props("file", { data });
}

export function update() {
  byId("target").value = state.aim;
  byId("locks").textContent = state.locked.length ? `Locked: ${state.locked.join(", ")}` : "Lock a column to keep it as it is.";
  followSearch();
  draw();
}

export function start() {
  byId("find").onclick = () => change({ explained: state.edits });
  byId("target").onchange = ({ target }) => change({ aim: target.value });
  byId("download").onclick = download;
}
