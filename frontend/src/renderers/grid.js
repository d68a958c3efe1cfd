// The grid lab's board: pheromone, walls, ants and the best-so-far route.

import { drawConvergence } from "../chart.js";
import { drawMoves } from "../details.js";
import {
  CONSTRUCTION_PHASE,
  clamp,
  drawAnt,
  drawCells,
  drawColourBar,
  drawCross,
  drawLine,
  drawMarker,
  getBestRoute,
  getHeading,
  getPheromoneLevels,
  interpolate,
  makeCellLocator,
  parseColour,
  splitTracks,
} from "../drawing.js";

const TERRAIN_TINT = [150, 110, 60]; // blended in by a `walls` value below 255

function drawGridLines(context, box, size, colours) {
  context.beginPath();
  for (let x = 0; x <= box.width + 1; x += size)
    context.rect(box.x + x - 0.25, box.y, 0.5, box.height);
  for (let y = 0; y <= box.height + 1; y += size)
    context.rect(box.x, box.y + y - 0.25, box.width, 0.5);
  Object.assign(context, { fillStyle: colours.muted, globalAlpha: 0.22 });
  context.fill();
  context.globalAlpha = 1;
}

/** All ants move at one speed, so those with the shortest tracks reach the food first. */
function drawAnts(context, { frame, phase, colours }, getCentre, size) {
  const tracks = splitTracks(frame);
  const lengths = tracks.map((track) => track.length).sort((a, b) => a - b);
  const progress = Math.min(phase / CONSTRUCTION_PHASE, 1);
  // The speed suits the median track, and rises at the end so that the longest completes.
  const median = lengths[lengths.length >> 1];
  const steps = median * progress + (lengths.at(-1) - median) * progress ** 8;
  for (const [ant, track] of tracks.entries()) {
    const step = Math.min(Math.floor(steps), track.length - 1);
    // A small offset keeps ants on one route from hiding each other.
    const jitter = [Math.sin(7 * ant), Math.cos(11 * ant)].map((value) => 0.25 * size * value);
    const getPoint = (index) => getCentre(track[index]).map((value, axis) => value + jitter[axis]);
    const from = getPoint(step);
    if (step < track.length - 1) {
      const to = getPoint(step + 1);
      const point = interpolate(from, to, steps % 1);
      drawAnt(context, ...point, getHeading(from, to), Math.max(4, 0.4 * size), colours);
    } else if (frame.dead[ant]) {
      drawCross(context, ...from, Math.max(2, 0.2 * size), colours.DEAD);
    }
  }
}

function drawBoard(context, box, state) {
  const { frame, colours } = state;
  const { rows, columns, walls } = frame;
  const size = box.width / columns;
  const getCentre = makeCellLocator(box, columns);
  const levels = getPheromoneLevels(state);
  const wallColour = parseColour(colours.WALL);
  drawCells(context, box, rows, columns, (cell) => {
    if (walls[cell] === 255) return wallColour;
    const colour = colours.colourMap[levels?.[cell] ?? 0];
    return walls[cell] ? interpolate(colour, TERRAIN_TINT, walls[cell] / 255) : colour;
  });
  if (size >= 7) drawGridLines(context, box, size, colours);
  if (levels) {
    drawColourBar(context, box, frame.tau_range, colours);
    const route = Array.from(getBestRoute(state), getCentre);
    const width = clamp(0.16 * size, 1.8, 3);
    drawLine(context, route, colours.background, width + 1.5, { opacity: 0.8 });
    drawLine(context, route, colours.ROUTE, width);
    drawAnts(context, state, getCentre, size);
  }
  const radius = clamp(0.58 * size, 8, 16);
  drawMarker(context, ...getCentre(frame.nest), radius, colours.NEST, "N");
  drawMarker(context, ...getCentre(frame.food), radius, colours.FOOD, "F");
  if (frame.inspector) drawMoves(context, state, getCentre, size);
}

export default {
  rate: 0.6,
  getAspect: ({ frame }) => frame.columns / frame.rows,
  drawBoard,
  getPanels: () => [drawConvergence],
  locate(box, { frame }, x, y) {
    const size = box.width / frame.columns;
    return [Math.floor((y - box.y) / size), Math.floor((x - box.x) / size)];
  },
  getCursor([row, column], { frame }) {
    return [frame.nest, frame.food].includes(row * frame.columns + column) ? "grab" : "crosshair";
  },
};
