// What the other scripts share. Dash loads them in alphabetical order.
// Users' text enters the page only as text nodes and attribute values.
const ILS = {
  table: null, // the columns and classes
  view: null, // the server's last reply about the row
  // All that this tab has chosen.
  state: { position: 0, edits: {}, locked: new Set(), space: "cvae", answers: [], chosen: 0 },

  byId: (id) => document.getElementById(id),
  length: ([x, y]) => Math.hypot(x, y),
  percent: (share) => `${(100 * share).toFixed(1)}%`,
  count: (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`,
  html: (tag, ...rest) => ILS.fill(document.createElement(tag), ...rest),
  svg: (tag, ...rest) => ILS.fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest),
  store: (id, data) => dash_clientside.set_props(id, { data }),

  fill(element, attributes = {}, ...children) {
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
      else element.setAttribute(name, value);
    }
    element.append(...children);
    return element;
  },

  /** Positions of the vectors, from the largest down. */
  byRelevance: (vectors) => [...vectors.keys()].sort((a, b) => ILS.length(vectors[b]) - ILS.length(vectors[a])),

  /** The path of an arrow between two points, in pixels. */
  arrow([x0, y0], [x1, y1], head) {
    const angle = Math.atan2(y1 - y0, x1 - x0);
    const size = Math.min(head, 0.6 * Math.hypot(x1 - x0, y1 - y0));
    const barb = (turn) => `${x1 - size * Math.cos(angle + turn)} ${y1 - size * Math.sin(angle + turn)}`;
    return `M${x0} ${y0}L${x1} ${y1}M${barb(0.45)}L${x1} ${y1}L${barb(-0.45)}`;
  },
};
