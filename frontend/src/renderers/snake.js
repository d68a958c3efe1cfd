// Snake. The scene holds the whole game so far, so the animation never waits for the kernel.

import { drawChart, getCostStyles, makeSeries } from "../chart.js";
import { getDirectionColours } from "../details.js";
import {
  clamp,
  drawAnt,
  drawCells,
  drawColourBar,
  drawCross,
  drawDisc,
  drawLine,
  drawMarker,
  drawText,
  getHeading,
  interpolate,
  makeCellLocator,
  PURPLE,
  splitTracks,
} from "../drawing.js";

const WALK_SECONDS = 1.5; // after a pause, the ants' routes are animated for this long

/** The number of foods eaten within `step` moves. */
function getScore({ meals }, step) {
  const nextIndex = meals.findIndex((meal) => meal > step);
  return nextIndex < 0 ? meals.length : nextIndex;
}

const getMaxScore = (run) => run.shape[0] * run.shape[1] - run.start_length;

/** Draw a move's fraction of the classic player's vote. */
function drawVote(context, [x, y], cellSize, fraction, isSafe, colours) {
  const size = clamp(0.45 * cellSize, 10, 13);
  const width = (isSafe ? 2 : 2.5) * size;
  context.beginPath();
  context.roundRect(x - width / 2, y - 0.65 * size, width, 1.3 * size, 4);
  context.fillStyle = isSafe ? "#FFFFFF" : "#B3261E";
  Object.assign(context, { strokeStyle: colours.muted, lineWidth: 1 });
  context.fill();
  context.stroke();
  const label = `${isSafe ? "" : "✕"}${Math.round(100 * fraction)}`;
  const colour = isSafe ? "#000000" : "#FFFFFF";
  drawText(context, label, x, y + 0.5, colour, { align: "center", size, bold: true });
}

/** Draw the routes of a search's ants. The classic player's have the colour of their first move. */
function drawTracks(
  context,
  { run, frame, colours, isPlaying, pausedSeconds },
  getCentre,
  size,
  food,
) {
  const tracks = splitTracks(frame);
  const offsets = [-1, 1, -run.shape[1], run.shape[1]];
  const progress = isPlaying ? 1 : Math.min(pausedSeconds / WALK_SECONDS, 1);
  const steps = progress ** 1.5 * Math.max(...frame.track_lengths);
  for (const [ant, track] of tracks.entries()) {
    const direction = offsets.indexOf(track[1] - track[0]);
    const colour = (!frame.best && getDirectionColours(colours)[direction]) || PURPLE;
    // Each ant has its own offset, so that a popular route is a wide bundle.
    const shift = ((ant + 0.5) / tracks.length - 0.5) * 0.7 * size;
    const points = Array.from(track, (cell) => getCentre(cell).map((value) => value + shift));
    const walked = points.slice(0, Math.floor(steps) + 1);
    const next = points[walked.length];
    const position = next ? interpolate(walked.at(-1), next, steps % 1) : walked.at(-1);
    drawLine(context, [...walked, position], colour, 1, { opacity: isPlaying ? 0.35 : 0.8 });
    if (next) {
      drawAnt(
        context,
        ...position,
        getHeading(walked.at(-1), next),
        Math.max(4, 0.2 * size),
        colours,
      );
    } else if (track.at(-1) !== food) {
      drawCross(context, ...position, Math.max(2, 0.1 * size), colour);
    }
  }
}

function drawBoard(context, box, state) {
  const { run, frame, time, colours } = state;
  if (!run) return;
  const [rows, columns] = run.shape;
  const size = box.width / columns;
  drawCells(context, box, rows, columns, (cell) => colours.colourMap[frame.levels?.[cell] ?? 0]);
  Object.assign(context, { strokeStyle: colours.muted, lineWidth: 1 });
  context.strokeRect(box.x, box.y, box.width, box.height);
  if (frame.levels) drawColourBar(context, box, frame.tau_range, colours);

  const getCentre = makeCellLocator(box, columns);
  // These take fractional indices into `run.heads`.
  const getPoint = (index) => {
    const from = getCentre(run.heads[Math.floor(index)]);
    return interpolate(from, getCentre(run.heads[Math.ceil(index)]), index % 1);
  };
  const getPath = (start, end) => [
    getPoint(start),
    ...Array.from(run.heads.subarray(Math.ceil(start), Math.floor(end) + 1), getCentre),
    getPoint(end),
  ];
  const score = getScore(run, time);
  const head = time + run.start_length - 1;
  const isEating = run.meals[score] === Math.ceil(time); // the tail stays still during that move
  const tail = (isEating ? Math.floor(time) : time) - score;

  drawLine(context, getPath(tail, head), colours.isDark ? "#FFFFFF" : colours.WALL, 0.5 * size);
  drawDisc(context, ...getPoint(tail), 0.15 * size, colours.NEST);
  const food = run.foods[score];
  if (frame.track_lengths) {
    drawTracks(context, state, getCentre, size, run.foods[getScore(run, frame.position)]);
  }
  if (frame.best && score < run.meals.length) {
    const plan = getPath(head, run.meals[score] + run.start_length - 1);
    drawLine(context, plan, colours.ROUTE, 0.2 * size);
  }
  if (food !== undefined) drawMarker(context, ...getCentre(food), 0.44 * size, colours.FOOD, "F");
  const hasLost = run.finished && time >= run.length && run.status !== "won";
  const headColour = hasLost ? colours.DEAD : colours.NEST;
  drawMarker(context, ...getPoint(head), 0.46 * size, headColour, hasLost ? "✕" : "H");
  if (frame.position === Math.ceil(time)) {
    for (const [cell, fraction, isSafe] of frame.votes ?? []) {
      drawVote(context, getCentre(cell), size, fraction, isSafe, colours);
    }
  }
}

function drawSearchChart(context, box, { frame, colours }) {
  const { best, mean } = getCostStyles(colours);
  const series = [
    { ...best, values: frame.best },
    { ...mean, values: frame.mean },
    {
      label: "reserve",
      colour: colours.muted,
      width: 1.5,
      dash: [4, 4],
      values: frame.best.map(() => frame.reserve_cost),
    },
  ];
  drawChart(context, box, colours, series, { xLabel: "this search's cost, by iteration" });
}

function drawScoreChart(context, box, state) {
  const { colours, run, time } = state;
  const series = makeSeries(state, {
    score: { label: "score", colour: colours.SCORE, width: 2.5 },
  });
  drawChart(context, box, colours, series, {
    xLabel: "score, by step",
    first: 0,
    step: run.stride,
    cursor: time,
    range: [0, 1.03 * getMaxScore(run)],
  });
}

function getMetrics({ run, time }) {
  if (!run) return [];
  const step = Math.floor(time);
  return [
    [`${getScore(run, step)} / ${getMaxScore(run)}`, "score"],
    [step.toLocaleString("en"), "steps"],
    [
      run.finished && time >= run.length ? run.status : "playing",
      run.finished ? "status" : "computing",
    ],
  ];
}

export default {
  rate: 12,
  pauseAnimationSeconds: WALK_SECONDS,
  hasExtraPanel: () => true, // the table that explains a move
  getAspect: ({ run }) => (run ? run.shape[1] / run.shape[0] : 1),
  drawBoard,
  getPanels: ({ frame, pinned }) =>
    frame.best && !pinned ? [drawSearchChart, drawScoreChart] : [drawScoreChart],
  getMetrics,
};
