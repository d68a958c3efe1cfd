// The tour lab's board and matrix: pheromone as the width of an edge, and as a cell's colour.

import { drawConvergence } from "../chart.js";
import { drawMoves } from "../details.js";
import {
  CONSTRUCTION_PHASE,
  clamp,
  drawAnt,
  drawCells,
  drawColourBar,
  drawDisc,
  drawLine,
  drawText,
  getBestRoute,
  getHeading,
  getPheromoneLevels,
  interpolate,
  parseColour,
  splitTracks,
} from "../drawing.js";

const WIDTH_BIN_COUNT = 16; // the edges of a bin are drawn as one path
const HIT_RADIUS = 12; // pixels
const MAX_LABELS = 150;

const countCities = (frame) => frame.xy.length / 2;
const getCityLabel = (frame, city) => frame.names?.[city] ?? String(city);

export function drawPheromone(context, state, getCentre, maxWidth) {
  const { frame, colours } = state;
  const levels = getPheromoneLevels(state);
  const paths = Array.from({ length: WIDTH_BIN_COUNT }, () => new Path2D());
  levels.forEach((level, edge) => {
    const path = paths[Math.floor((level * WIDTH_BIN_COUNT) / 256)];
    path.moveTo(...getCentre(frame.edges[2 * edge]));
    path.lineTo(...getCentre(frame.edges[2 * edge + 1]));
  });
  // While many edges are strong they are drawn thinner, or they would hide everything.
  const density = levels.reduce((sum, level) => sum + (level / 255) ** 2, 0) / countCities(frame);
  const scale = maxWidth / Math.max(1, density) ** 0.8;
  context.lineCap = "round";
  for (let bin = 1; bin < WIDTH_BIN_COUNT; bin++) {
    const fraction = (bin + 0.5) / WIDTH_BIN_COUNT;
    context.strokeStyle = `rgb(${colours.colourMap[Math.floor(255 * fraction)]})`;
    context.lineWidth = Math.max(0.5, scale * fraction ** 2);
    context.stroke(paths[bin]);
  }
}

function drawAnts(context, { frame, phase, colours }, getCentre) {
  for (const tour of splitTracks(frame)) {
    const steps = (phase / CONSTRUCTION_PHASE) * (frame.closed ? tour.length : tour.length - 1);
    const from = getCentre(tour[Math.floor(steps) % tour.length]);
    const to = getCentre(tour[(Math.floor(steps) + 1) % tour.length]);
    drawAnt(context, ...interpolate(from, to, steps % 1), getHeading(from, to), 6, colours);
  }
}

/** A function from a city's index to its position on the canvas. */
export function makeCityLocator(box, { frame: { xy }, camera: { zoom, x, y } }) {
  return (city) => [
    box.x + (xy[2 * city] - x) * zoom * box.width,
    box.y + (1 - xy[2 * city + 1] - y) * zoom * box.height,
  ];
}

export function findCityAt(box, state, x, y) {
  const getCentre = makeCityLocator(box, state);
  let nearest = null;
  let minDistance = HIT_RADIUS;
  for (let city = 0; city < countCities(state.frame); city++) {
    const [cityX, cityY] = getCentre(city);
    const distance = Math.hypot(cityX - x, cityY - y);
    if (distance < minDistance) {
      nearest = city;
      minDistance = distance;
    }
  }
  return nearest;
}

/** Draw each label on the first free side of its city, shifted into the box, or else omit it. */
function drawLabels(context, box, { frame, colours }, getCentre, cities) {
  const occupied = cities.map(getCentre).map(([x, y]) => [x - 3, y - 3, x + 3, y + 3]);
  const isFree = ([left, top, right, bottom]) =>
    !occupied.some(
      (other) => left < other[2] && right > other[0] && top < other[3] && bottom > other[1],
    );
  const style = { size: 11, maxWidth: 110 };
  for (const city of cities) {
    const [x, y] = getCentre(city);
    const label = getCityLabel(frame, city);
    const width = drawText(context, label, 0, 0, "transparent", style);
    const anchors = [
      [x - width / 2, y - 11],
      [x + 7, y],
      [x - 7 - width, y],
      [x - width / 2, y + 12],
      ...[-11, 12].flatMap((dy) => [x, x - width].map((left) => [left, y + dy])),
    ];
    const getBounds = ([left, middle]) => {
      const u = clamp(left, box.x + 2, box.x + box.width - width - 2);
      const v = clamp(middle, box.y + 7, box.y + box.height - 7);
      return [u - 1, v - 6, u + width + 1, v + 6];
    };
    const bounds = anchors.map(getBounds).find(isFree);
    if (!bounds) continue;
    occupied.push(bounds);
    const haloStyle = { ...style, halo: colours.background };
    drawText(context, label, bounds[0] + 1, bounds[1] + 6, colours.foreground, haloStyle);
  }
}

function drawTooltip(context, box, [x, y], label, colours) {
  const style = { size: 13, bold: true, maxWidth: box.width - 12 };
  const width = drawText(context, label, 0, 0, "transparent", style);
  const left = clamp(x - width / 2, box.x + 6, box.x + box.width - width - 6);
  drawDisc(context, x, y, 6, colours.NEST, colours.foreground);
  context.fillStyle = colours.foreground;
  context.fillRect(left - 5, y - 30, width + 10, 20);
  drawText(context, label, left, y - 20, colours.background, style);
}

function drawBoard(context, box, state) {
  const { frame, colours, phase, camera, pointer } = state;
  const getCentre = makeCityLocator(box, state);
  const spacing = (camera.zoom * box.width) / Math.sqrt(countCities(frame)); // typical, in pixels
  Object.assign(context, { strokeStyle: colours.border, lineWidth: 1 });
  context.strokeRect(box.x, box.y, box.width, box.height);
  if (frame.levels)
    drawColourBar(context, { ...box, width: box.width - 66 }, frame.tau_range, colours);
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  if (frame.levels) {
    drawPheromone(context, state, getCentre, Math.min(10, spacing / 5));
    const tour = Array.from(getBestRoute(state), getCentre);
    if (frame.closed && tour.length) tour.push(tour[0]);
    drawLine(context, tour, colours.ROUTE, Math.min(2, 0.5 + spacing / 20));
  }
  if (frame.inspector) drawMoves(context, state, getCentre, 18);
  const visible = [];
  const outline = spacing > 20 && colours.background;
  for (let city = 0; city < countCities(frame); city++) {
    const [x, y] = getCentre(city);
    if (x < box.x || x > box.x + box.width || y < box.y || y > box.y + box.height) continue;
    visible.push(city);
    if (city === frame.inspector?.location) continue;
    drawDisc(context, x, y, Math.min(4, spacing / 8), colours.foreground, outline);
  }
  const labelled =
    frame.names || frame.visits ? visible : Array.from(frame.inspector?.targets ?? []);
  if (labelled.length <= MAX_LABELS) drawLabels(context, box, state, getCentre, labelled);
  if (frame.levels && phase < CONSTRUCTION_PHASE) drawAnts(context, state, getCentre);
  context.restore();

  const hovered = pointer && findCityAt(box, state, ...pointer);
  if (visible.includes(hovered)) {
    drawTooltip(
      context,
      box,
      getCentre(hovered),
      frame.names?.[hovered] ?? `city ${hovered}`,
      colours,
    );
  }
}

/** Label as many evenly spaced rows and columns as fit. */
function drawMatrixLabels(context, square, { frame, colours }, labelWidth) {
  const count = countCities(frame);
  const cellSize = square.width / count;
  const drawLabel = (city, x, y, align) => {
    const style = { size: 10, align, maxWidth: labelWidth - 3 };
    drawText(context, getCityLabel(frame, city), x, y, colours.muted, style);
  };
  const getStride = (spacing) => {
    const stride = Math.ceil(spacing / cellSize);
    return stride > 2 ? 5 * Math.ceil(stride / 5) : stride;
  };
  for (let city = 0; city < count; city += getStride(11)) {
    drawLabel(city, square.x - 3, square.y + (city + 0.5) * cellSize, "right");
  }
  const lastColumn = count - labelWidth / 2 / cellSize;
  for (let city = 0; city < lastColumn; city += getStride(labelWidth + 4)) {
    drawLabel(city, square.x + (city + 0.5) * cellSize, square.y - 7, "center");
  }
}

/** With more cities than pixels, each cell shows the strongest of its edges. */
function drawMatrix(context, box, state) {
  const { frame, colours } = state;
  const count = countCities(frame);
  const labelWidth = frame.names ? Math.min(60, 0.3 * box.width) : 6 * `${count}`.length + 4;
  const isKeyBeside = box.width > box.height + labelWidth + 60;
  const side = Math.min(box.width - labelWidth - 2, box.height - (isKeyBeside ? 34 : 68));
  const size = Math.min(count, Math.floor(side));
  const matrix = new Int16Array(size * size).fill(-1);
  getPheromoneLevels(state).forEach((level, edge) => {
    const row = Math.floor((frame.edges[2 * edge] * size) / count);
    const column = Math.floor((frame.edges[2 * edge + 1] * size) / count);
    matrix[row * size + column] = level;
    if (frame.symmetric) matrix[column * size + row] = level;
  });
  const square = { x: box.x + labelWidth, y: box.y + 32, width: side, height: side };
  const emptyColour = parseColour(colours.border);
  drawCells(context, square, size, size, (cell) => colours.colourMap[matrix[cell]] ?? emptyColour);
  drawMatrixLabels(context, square, state, labelWidth);

  const title = side > 130 ? "τ from row’s city to column’s" : "τ, row to column";
  const style = { size: 11, maxWidth: box.width };
  drawText(context, title, box.x, box.y + 8, colours.foreground, style);
  const [x, y] = isKeyBeside ? [square.x + side + 10, square.y] : [box.x, square.y + side];
  drawColourBar(
    context,
    { x, y, width: Math.min(box.x + box.width - x, 200), height: 0 },
    frame.tau_range,
    colours,
  );
  context.fillStyle = colours.border;
  context.fillRect(x, y + 22, 10, 10);
  drawText(context, "no trail", x + 14, y + 27, colours.muted, style);
}
drawMatrix.weight = 0.7;

export default {
  rate: 0.4,
  getAspect: ({ frame }) => frame.aspect,
  drawBoard,
  getPanels: () => [drawConvergence, drawMatrix],
  locate(box, state, x, y) {
    const { camera } = state;
    return [
      camera.x + (x - box.x) / box.width / camera.zoom,
      1 - camera.y - (y - box.y) / box.height / camera.zoom,
      findCityAt(box, state, x, y),
      state.frame.cities_id,
    ];
  },
  getCursor: ([, , city]) => (city === null ? "crosshair" : "pointer"),
  canPan: ([, , city], { frame }) => city === null || frame.tool === "Inspect",
};
