// The HTML beside the board: the ant's view (the inspector), a tour's visits, a move of Snake.

import { createElement, drawAnt, drawLine, formatNumber, PURPLE } from "./drawing.js";

const MAX_LISTED_MOVES = 8; // one for each colour of the palette

function getMoveColour({ PALETTE, BLACK }, rank) {
  return PALETTE[rank] === BLACK ? PURPLE : PALETTE[rank];
}

/** The indices of the moves to list: all of them, or else the chosen and the most probable. */
function selectMoves({ moves, chosen, columns: { probability } }) {
  const indices = [...moves.keys()];
  if (indices.length > MAX_LISTED_MOVES) indices.sort((a, b) => probability[b] - probability[a]);
  const listed = indices.slice(0, MAX_LISTED_MOVES);
  return chosen === undefined || listed.includes(chosen) ? listed : listed.with(-1, chosen);
}

const formatPercent = (fraction) =>
  fraction > 0 && fraction < 5e-4 ? "<0.1%" : `${(100 * fraction).toFixed(1)}%`;

const createRow = (tag, cells) =>
  createElement("tr", {}, ...cells.map((cell) => createElement(tag, {}, cell)));

/** A table in which the row with index `chosen`, if any, is highlighted. */
function createTable(columns, rows, chosen) {
  const elements = rows.map((cells) => createRow("td", cells));
  elements[chosen]?.classList.add("aco-chosen");
  return createElement("table", {}, createRow("th", columns), ...elements);
}

function createSwatch(colour, label) {
  return createElement(
    "span",
    { className: "aco-swatch", style: `border-color: ${colour}` },
    label,
  );
}

/** Draw the inspected ant, with a line for each move whose width shows its probability. */
export function drawMoves(context, { frame: { inspector }, colours }, getCentre, size) {
  const origin = getCentre(inspector.location);
  for (const [rank, move] of selectMoves(inspector).entries()) {
    const width = 1.5 + 0.45 * size * Math.sqrt(inspector.columns.probability[move]);
    const points = [origin, getCentre(inspector.targets[move])];
    drawLine(context, points, colours.background, width + 2);
    drawLine(context, points, getMoveColour(colours, rank), width);
  }
  drawAnt(context, ...origin, -Math.PI / 2, Math.max(6, 0.5 * size), colours);
}

function createInspectorHeader({ title, location, decision_count }, send) {
  const createButton = (symbol, title, location, disabled) => {
    const onclick = () => send("inspect", { location });
    return createElement("button", { title, ariaLabel: title, disabled, onclick }, symbol);
  };
  const header = createElement(
    "header",
    {},
    createElement("b", {}, title),
    createButton("×", "Close", null),
  );
  if (decision_count) {
    header.prepend(
      createButton("‹", "Earlier decision", location - 1, location === 0),
      createButton("›", "Later decision", location + 1, location === decision_count - 1),
    );
  }
  return header;
}

function createInspector(inspector, colours, send) {
  const { tau, eta, weight, probability } = inspector.columns;
  const moves = selectMoves(inspector);
  let cumulative = 0;
  const sectors = moves.map((move, rank) => {
    const start = cumulative;
    cumulative += probability[move];
    return `${getMoveColour(colours, rank)} ${start}turn ${cumulative}turn`;
  });
  const wheel = createElement("div", { className: "aco-wheel", title: "The roulette wheel" });
  wheel.style.background = `conic-gradient(${[...sectors, `${colours.border} 0`]})`;

  const rows = moves.map((move, rank) => [
    createSwatch(getMoveColour(colours, rank), inspector.moves[move]),
    ...[tau, eta, weight].map((values) => formatNumber(values[move])),
    formatPercent(probability[move]),
  ]);
  const hiddenCount = inspector.moves.length - moves.length;
  if (hiddenCount) {
    rows.push([`${hiddenCount} more`, "", "", "", formatPercent(Math.max(0, 1 - cumulative))]);
  }
  const columns = ["move", "τ", "η", "τᵅ·ηᵝ", "probability"];
  const table = createTable(columns, rows, moves.indexOf(inspector.chosen));
  const { alpha, beta, q0 } = inspector;
  let settings = `α ${formatNumber(alpha)}, β ${formatNumber(beta)}, q0 ${formatNumber(q0)}`;
  if (q0) settings += `: ${formatPercent(q0)} of the time it takes the greedy move`;
  return createElement(
    "section",
    { className: "aco-inspector" },
    createInspectorHeader(inspector, send),
    wheel,
    createElement("div", {}, table),
    createElement("footer", {}, settings),
  );
}

/** The colours of the classic Snake player's moves: left, right, up and down. */
export const getDirectionColours = ({ ROUTE, NEST, FOOD }) => [ROUTE, PURPLE, NEST, FOOD];

function createDecision({ decision: { title, columns, rows, chosen }, best }, colours) {
  const swatches = best ? [] : getDirectionColours(colours);
  const labelledRows = rows.map(([label, ...cells], index) => [
    swatches[index] ? createSwatch(swatches[index], label) : label,
    ...cells,
  ]);
  const header = createElement("header", {}, createElement("b", {}, title));
  const table = createTable(columns, labelledRows, chosen);
  return createElement("section", { className: "aco-decision" }, header, table);
}

function createVisitTable({ columns, data }) {
  const formatDistance = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
  const rows = data.map(([stop, name, ...distances]) => [
    stop,
    name,
    ...distances.map(formatDistance),
  ]);
  const table = createTable(columns, rows);
  return createElement("section", { className: "aco-visits", tabIndex: 0 }, table);
}

/** Rebuild `root` if its content has changed, preserving the focus and the scroll position. */
export function updateDetails(root, { frame, colours }, send) {
  const { isDark } = colours;
  if (root.frame === frame && root.isDark === isDark) return;
  Object.assign(root, { frame, isDark });
  const cacheKey = JSON.stringify([frame.inspector, frame.visits, frame.decision, isDark]);
  if (root.cacheKey === cacheKey) return;
  root.cacheKey = cacheKey;
  const focusedTitle = root.contains(document.activeElement) && document.activeElement.title;
  const { scrollTop } = root;
  root.replaceChildren();
  if (frame.decision) root.append(createDecision(frame, colours));
  if (frame.inspector) root.append(createInspector(frame.inspector, colours, send));
  if (frame.visits) root.append(createVisitTable(frame.visits));
  if (focusedTitle) root.querySelector(`[title="${focusedTitle}"]`)?.focus();
  root.scrollTop = scrollTop;
}

/** Replace the children of `root` with an element for each item, if the items have changed. */
export function updateList(root, items, createItem) {
  const cacheKey = JSON.stringify(items);
  if (root.cacheKey !== cacheKey) root.replaceChildren(...items.map(createItem));
  root.cacheKey = cacheKey;
}

export const createMetric = ([value, label]) =>
  createElement("div", {}, createElement("b", {}, value), createElement("span", {}, label));

export const createCaption = ([role, caption]) =>
  createElement("p", {}, createElement("b", { className: role }, role), caption);
