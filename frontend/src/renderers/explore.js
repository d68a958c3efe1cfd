// Any problem: the pheromone table, and the user's drawing of the best-so-far solution.

import { drawConvergence } from "../chart.js";
import {
  drawCells,
  drawColourBar,
  drawDisc,
  drawText,
  getBestRoute,
  getPheromoneLevels,
} from "../drawing.js";

function drawPheromoneTable(context, panel, state) {
  const { frame, colours } = state;
  if (!frame.levels) return;
  const [rows, columns] = frame.shape;
  const width = panel.width - 30;
  const preferredHeight = Math.max(0.35 * panel.height, (1.5 * width * rows) / columns);
  const height = Math.min(panel.height - 38, preferredHeight);
  const box = { x: panel.x + 26, y: panel.y + 18, width, height };
  const cellWidth = width / columns;
  const cellHeight = height / rows;
  const getCentre = (index) => [
    box.x + ((index % columns) + 0.5) * cellWidth,
    box.y + (Math.floor(index / columns) + 0.5) * cellHeight,
  ];
  const levels = getPheromoneLevels(state);
  drawCells(context, box, frame.rows, frame.columns, (cell) => colours.colourMap[levels[cell]]);
  Object.assign(context, { strokeStyle: colours.muted, lineWidth: 0.5 });
  context.strokeRect(box.x, box.y, width, height);
  drawColourBar(context, box, frame.tau_range, colours);

  const drawTick = (index, x, y, align) =>
    drawText(context, `${index}`, x, y, colours.muted, { size: 10, align });
  const inset = Math.max(5, cellHeight / 2);
  drawTick(0, box.x, box.y - 7, "left");
  drawTick(columns - 1, box.x + width, box.y - 7, "right");
  drawTick(0, box.x - 3, box.y + inset, "right");
  if (rows > 1) drawTick(rows - 1, box.x - 3, box.y + height - inset, "right");
  const titleStyle = { size: 11, align: "center" };
  drawText(
    context,
    "τ by row and column",
    box.x + width / 2,
    box.y - 9,
    colours.foreground,
    titleStyle,
  );

  const dots = Array.from(getBestRoute(state), getCentre);
  const radius = Math.max(1.2, Math.min(4, 0.3 * cellWidth, 0.3 * cellHeight));
  for (const dot of dots) drawDisc(context, ...dot, radius, colours.ROUTE, radius > 2 && "#FFF");
  if (frame.inspector) {
    const [x, y] = getCentre(frame.route[frame.inspector.location]);
    Object.assign(context, { strokeStyle: colours.foreground, lineWidth: 1 });
    context.strokeRect(box.x, y - cellHeight / 2, width, cellHeight);
    drawDisc(context, x, y, radius + 2.5, colours.ROUTE, colours.foreground);
  }
  state.addHitRegion(box, (x, y) => {
    const distances = dots.map((dot) => Math.hypot(dot[0] - x, dot[1] - y));
    const nearest = distances.reduce((best, d, k) => (d < distances[best] ? k : best), 0);
    return dots.length ? ["inspect", { location: nearest }] : null;
  });
}
drawPheromoneTable.weight = 0.8;

function drawUserImage(context, box, { image }) {
  context.imageSmoothingEnabled = true;
  context.imageSmoothingQuality = "high";
  if (image) context.drawImage(image, box.x, box.y, box.width, box.height);
}

export default {
  rate: 4,
  hint: "Click a dot in the table for the ant's view.",
  hasExtraPanel: ({ frame }) => frame.has_drawing,
  getAspect: () => 4.4 / 3.6,
  drawBoard(context, box, state) {
    const draw = state.frame.has_drawing ? drawUserImage : drawPheromoneTable;
    draw(context, box, state);
  },
  getPanels({ frame }) {
    const panels = frame.has_drawing ? [drawConvergence, drawPheromoneTable] : [drawConvergence];
    return frame.inspector ? panels.toReversed() : panels; // only the first may fit beside it
  },
};
