// The parameter map: the mean best cost over two parameters. A click moves the sliders there.

import { drawDisc, drawText, formatNumber, makeColourMap } from "./drawing.js";

const BEST_TO_WORST = makeColourMap(["#FFF7D6", "#FDC55B", "#F0782E", "#B5305F", "#4B1A6B"]);

/** The square root resolves small differences among the best results. */
const getColour = (fraction) => `rgb(${BEST_TO_WORST[Math.round(255 * Math.sqrt(fraction))]})`;

function getSampledCells({ cells }) {
  return Array.from({ length: cells.length / 4 }, (_, index) => {
    const [row, column, mean, seedCount] = cells.subarray(4 * index, 4 * index + 4);
    return { column, row, mean, seedCount };
  });
}

/** The sampled cell at or adjacent to a position, if there is one. */
function findNearestCell(cells, column, row) {
  const getDistance = (cell) => Math.hypot(cell.column - column, cell.row - row);
  const neighbours = cells.filter((cell) => getDistance(cell) < 1.5);
  return neighbours.sort((a, b) => getDistance(a) - getDistance(b))[0];
}

function formatTitle(cells, hovered, isComplete, costLabel) {
  if (hovered) {
    const mean = Number.isFinite(hovered.mean)
      ? formatNumber(hovered.mean, 4)
      : "some found no route";
    return `${mean}, over ${hovered.seedCount} seeds`;
  }
  const seedCount = Math.min(...cells.map((cell) => cell.seedCount));
  return `mean best ${costLabel}, ${isComplete ? `${seedCount} seeds` : "filling in"}`;
}

function drawScale(context, left, right, y, best, worst, colours) {
  const drawLabel = (value, x, align) =>
    drawText(context, formatNumber(value, 4), x, y, colours.muted, { size: 11, align });
  const start = left + drawLabel(best, left, "left") + 4;
  const end = right - drawLabel(worst, right, "right") - 4;
  for (let x = start; x < end; x++) {
    context.fillStyle = getColour((x - start) / (end - start));
    context.fillRect(x, y - 4, 1.5, 8);
  }
}

export function drawParameterMap(context, box, state) {
  const { parameterMap, run, frame, colours, pointer } = state;
  const [yAxis, xAxis] = parameterMap.axes;
  const cells = getSampledCells(parameterMap);
  const count = xAxis.levels.length;
  const area = { x: box.x + 42, y: box.y + 18, width: box.width - 46, height: box.height - 66 };
  const cellWidth = area.width / count;
  const cellHeight = area.height / count;
  const getLeft = (column) => area.x + column * cellWidth;
  const getTop = (row) => area.y + (count - 1 - row) * cellHeight;
  const getCentre = (column, row) => [getLeft(column + 0.5), getTop(row - 0.5)];
  const getColumn = (x) => Math.floor((x - area.x) / cellWidth);
  const getRow = (y) => count - 1 - Math.floor((y - area.y) / cellHeight);
  const means = cells.map((cell) => cell.mean).filter(Number.isFinite);
  means.sort((a, b) => (run.maximize ? b - a : a - b));
  const best = means[0];
  const worst = means.at(-1);

  for (let column = 0; column < count; column++) {
    for (let row = 0; row < count; row++) {
      const cell = findNearestCell(cells, column, row);
      const isFeasible = Number.isFinite(cell?.mean);
      context.fillStyle = isFeasible
        ? getColour((cell.mean - best) / (worst - best) || 0)
        : colours.border;
      context.fillRect(getLeft(column), getTop(row), cellWidth + 0.5, cellHeight + 0.5);
      if (cell && !isFeasible) {
        drawText(context, "×", ...getCentre(column, row), colours.muted, { align: "center" });
      }
    }
  }
  const bottom = area.y + area.height;
  const drawTick = (value, x, y, align) =>
    drawText(context, `${value}`, x, y, colours.muted, { size: 10, align });
  for (let k = 0; k < count; k++) {
    const [x, y] = getCentre(k, k);
    if (cellWidth > 24 || k % 2 === 0) drawTick(xAxis.levels[k], x, bottom + 8, "center");
    if (cellHeight > 11 || k % 2 === 0) drawTick(yAxis.levels[k], area.x - 3, y, "right");
  }
  const drawSymbol = ({ symbol }, x, y, align) =>
    drawText(context, symbol, x, y, colours.foreground, { align, bold: true });
  drawSymbol(xAxis, getLeft(count / 2), bottom + 21, "center");
  drawSymbol(yAxis, area.x - 4, box.y + 8, "right");
  if (!parameterMap.marker.includes(null)) {
    drawDisc(context, ...getCentre(...parameterMap.marker.toReversed()), 4.5, "#000", "#FFF");
  }

  const isHovered = ({ column, row }) =>
    column === getColumn(pointer[0]) && row === getRow(pointer[1]);
  const hovered = pointer && cells.find(isHovered);
  const title = formatTitle(cells, hovered, cells.length === count * count, frame.cost_label);
  const titleStyle = { size: 11, maxWidth: area.width - 4 };
  drawText(context, title, area.x + 4, box.y + 8, colours.foreground, titleStyle);
  if (means.length) {
    drawScale(context, area.x, getLeft(count), box.y + box.height - 11, best, worst, colours);
  }
  state.addHitRegion(area, (x, y) => [
    "set",
    { values: { [xAxis.name]: xAxis.levels[getColumn(x)], [yAxis.name]: yAxis.levels[getRow(y)] } },
  ]);
}
drawParameterMap.weight = 0.9;
