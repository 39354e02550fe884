// Chooses a row by its number or its identifier, and says which row is shown.
import { load, state } from "./address.js";
import { byId, html, refill, shown } from "./base.js";
import { post, warn } from "./requests.js";

const number = html("input", {
  id: "row-number", type: "number", min: 1, onchange: () => load(number.valueAsNumber || 0),
});
const finder = html("input", {
  id: "finder", type: "search", placeholder: "Find by ID", "aria-label": "Find a row by its identifier",
  oninput: () => find(),
  onkeydown: ({ key }) => key === "Enter" && find({ loadsBest: true }),
});
const matches = html("div", { id: "matches", "aria-live": "polite" });
const label = html("p", { id: "row-label" });
let numbered = null;
let searches = 0;

async function find({ loadsBest = false } = {}) {
  const search = ++searches;
  const text = finder.value.trim();
  if (!text) return refill(matches, [], finder);
  const reply = await post("find", { text }, () => find({ loadsBest }));
  if (!reply || search !== searches) return;
  if (reply.error) return warn(reply.error);
  if (loadsBest && reply.rows.length) return choose(reply.rows[0]);
  const buttons = reply.rows.map((row, at) => html("button", { onclick: () => choose(row) }, reply.identifiers[at]));
  refill(matches, buttons.length ? buttons : [html("p", { class: "hint" }, "No row has that identifier.")], finder);
}

function choose(row) {
  finder.value = "";
  find();
  load(row);
}

export function draw() {
  if (numbered !== state.row) number.value = numbered = state.row;
  const { identifier = "", label: truth } = shown.view ?? {};
  const fact = html("span", { class: "truth" }, "True label: ", html("b", {}, truth));
  label.replaceChildren(html("span", { class: "identifier" }, identifier), truth ? fact : "");
}

export function start() {
  number.max = shown.table.rows;
  finder.hidden = !shown.table.hasIdentifiers;
  const row = html("label", {}, html("b", {}, "Row"), number, `of ${shown.table.rows.toLocaleString("en")}`);
  byId("picker").replaceChildren(row, finder, matches, label);
}
