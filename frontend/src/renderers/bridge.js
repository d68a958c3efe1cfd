// The double bridge: the short branch above, the long one below.

import { drawChart, makeSeries } from "../chart.js";
import { drawAnt, drawLine, drawMarker, drawText, getHeading, interpolate } from "../drawing.js";

const SEGMENT_COUNT = 60;

/** Points on a circular arc of this `length` from (0, 0) to (1, 0). `side` is 1 or -1. */
function computeArc(length, side) {
  // Bisect for half of the arc's angle.
  let low = 0;
  let high = Math.PI;
  for (let step = 0; step < 30; step++) {
    const middle = (low + high) / 2;
    if (middle / Math.sin(middle) < length) low = middle;
    else high = middle;
  }
  const radius = 0.5 / Math.sin(low);
  return Array.from({ length: SEGMENT_COUNT + 1 }, (_, index) => {
    const angle = low * ((2 * index) / SEGMENT_COUNT - 1);
    return [0.5 + radius * Math.sin(angle), side * radius * (Math.cos(angle) - Math.cos(low))];
  });
}

/** Both branches, with lengths in this `ratio`, scaled to fit the box. */
function computeBranches(box, ratio) {
  const arcs = [computeArc(1.12, -1), computeArc(1.12 * ratio, 1)];
  const xs = arcs.flat().map(([x]) => x);
  const ys = arcs.flat().map(([, y]) => y);
  const top = Math.min(...ys);
  const bottom = Math.max(...ys);
  const width = Math.max(...xs) - Math.min(...xs);
  const scale = Math.min((box.width - 70) / width, (box.height - 60) / (bottom - top));
  const toCanvas = ([x, y]) => [
    box.x + box.width / 2 + (x - 0.5) * scale,
    box.y + box.height / 2 + 8 + (y - (top + bottom) / 2) * scale,
  ];
  return arcs.map((points) => points.map(toCanvas));
}

const getBranchNames = ({ durations }) =>
  durations[0] === durations[1] ? ["upper", "lower"] : ["short", "long"];

function drawAnts(context, { run, time, colours }, paths) {
  for (let ant = Math.max(0, Math.ceil(time - run.durations[1])); ant <= time; ant++) {
    const branch = run.branches[ant];
    const isReturning = ant % 2 === 1;
    const progress = (time - ant) / run.durations[branch];
    if (progress >= 1) continue;
    const position = Math.min(isReturning ? 1 - progress : progress, 0.9999) * SEGMENT_COUNT;
    const [from, to] = paths[branch].slice(Math.floor(position));
    const heading = isReturning ? getHeading(to, from) : getHeading(from, to);
    const [x, y] = interpolate(from, to, position % 1);
    // Each direction is offset to its own side of the branch.
    drawAnt(
      context,
      x - 4.5 * Math.sin(heading),
      y + 4.5 * Math.cos(heading),
      heading,
      6.5,
      colours,
    );
  }
}

function drawBoard(context, box, state) {
  const { run, frame, time, colours } = state;
  if (!run) return;
  const paths = computeBranches(box, run.durations[1] / run.durations[0]);
  const tau = frame.branch_pheromone;
  for (const [branch, path] of paths.entries()) {
    const isClosed = branch === 0 && time < run.late;
    drawLine(context, path, colours.border, isClosed ? 3 : 22, { dash: isClosed ? [4, 8] : [] });
    const colour = branch === 0 ? colours.SHORT : colours.LONG;
    const fraction = tau[branch] / Math.max(tau[0] + tau[1], 40);
    if (fraction > 0) drawLine(context, path, colour, 1 + 19 * fraction, { opacity: 0.75 });
    const [x, y] = path[SEGMENT_COUNT / 2];
    const label = getBranchNames(run)[branch] + (isClosed ? " (closed)" : "");
    drawText(context, label, x, y - 23, colours.foreground, { align: "center" });
  }
  drawAnts(context, state, paths);
  drawMarker(context, ...paths[0][0], 16, colours.NEST, "N");
  drawMarker(context, ...paths[0][SEGMENT_COUNT], 16, colours.FOOD, "F");
}

const formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;

function drawTraffic(context, box, state) {
  const { colours, run, time } = state;
  const [shortName, longName] = getBranchNames(run);
  const series = makeSeries(state, {
    short: { label: `${shortName} branch`, colour: colours.SHORT },
    long: { label: `${longName} branch`, colour: colours.LONG, currentOnly: true },
  });
  drawChart(context, box, colours, series, {
    xLabel: "ants so far (share of the last 50)",
    first: 0,
    range: [-0.02, 1.02],
    format: formatPercent,
    cursor: time,
    events: run.late ? [{ position: run.late, label: `${shortName} opens` }] : [],
  });
}

function getMetrics({ run, frame }) {
  if (!run) return [];
  const names = getBranchNames(run);
  const formatTau = (branch) => Math.round(frame.branch_pheromone[branch]).toLocaleString("en");
  return [
    [formatPercent(run.curves.short[frame.position]), `on the ${names[0]} branch`],
    ...names.map((name, branch) => [formatTau(branch), `τ ${name}`]),
  ];
}

export default {
  rate: 10,
  hint: "Press Play to watch the ants cross from both ends.",
  getAspect: () => 1.3,
  drawBoard,
  getPanels: () => [drawTraffic],
  getMetrics,
};
