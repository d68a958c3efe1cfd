// A line chart of the current run, the previous or pinned run, and bands over seeds.

import { clamp, drawLine, drawSegment, drawText, formatNumber, PURPLE } from "./drawing.js";

/** About `count` round numbers from `min` to `max`. */
function computeTicks(min, max, count, minStep = 0) {
  const roughStep = (max - min) / Math.max(count, 1);
  const unit = 10 ** Math.floor(Math.log10(roughStep));
  const step = Math.max(minStep, unit * [1, 2, 5, 10].find((factor) => factor * unit >= roughStep));
  const first = Math.ceil(min / step);
  return Array.from({ length: Math.floor(max / step) - first + 1 }, (_, k) => (first + k) * step);
}

function computeRange(series) {
  let min = Infinity;
  let max = -Infinity;
  for (const { values, band } of series) {
    for (const value of band ?? values) {
      if (!Number.isFinite(value)) continue;
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
  }
  if (min > max) return [0, 1];
  const margin = Math.max(0.06 * (max - min), 0.005 * Math.abs(max)) || 1;
  return [min - margin, max + margin];
}

/**
 * The series of the current run, followed by those of the pinned or the previous run.
 * `styles` is {curve name: {label, colour, width, dash, currentOnly}}.
 */
export function makeSeries({ run, pinned, previousCurves, colours }, styles) {
  const select = (curves, band, getOverride) =>
    Object.entries(styles)
      .filter(([name]) => curves?.[name]?.some(Number.isFinite))
      .filter(([, style]) => !(getOverride && style.currentOnly))
      .map(([name, style], index, entries) => ({
        ...style,
        ...getOverride?.(index, entries.length > 1 ? ` ${name}` : ""),
        values: curves[name],
        band: band?.[name],
      }));
  const getPinnedStyle = (index, suffix) => ({
    colour: index ? PURPLE : colours.PINNED,
    label: `pinned${suffix}`,
  });
  const getPreviousStyle = (index) => ({
    colour: colours.PREVIOUS,
    opacity: 0.7,
    label: index ? null : "previous",
  });
  const others = pinned
    ? select(pinned.curves, pinned.band, getPinnedStyle)
    : select(previousCurves, null, getPreviousStyle);
  return [...select(run?.curves, run?.band), ...others];
}

/** Draw the legend, and return its height. */
function drawLegend(context, box, series, colours, title) {
  let x = box.x;
  let y = box.y + 8;
  if (title) x += 12 + drawText(context, title, x, y, colours.foreground, { size: 11, bold: true });
  for (const { label, colour, dash, width } of series.filter(({ label }) => label)) {
    if (x > box.x && x + 20 + 6 * label.length > box.x + box.width) {
      x = box.x;
      y += 15;
    }
    drawSegment(context, x + 2, y, x + 14, y, colour, width ?? 2, { dash });
    x += 30 + drawText(context, label, x + 19, y, colours.foreground, { size: 11 });
  }
  return y + 12 - box.y;
}

/** `band` alternates minima and maxima. An infinite value extends it beyond the chart. */
function drawBand(context, { band, colour }, indexToX, toY) {
  const count = band.length / 2;
  const toFiniteY = (value) => clamp(toY(value), -1e4, 1e4);
  context.beginPath();
  for (let k = 0; k < count; k++) context.lineTo(indexToX(k), toFiniteY(band[2 * k]));
  for (let k = count - 1; k >= 0; k--) context.lineTo(indexToX(k), toFiniteY(band[2 * k + 1]));
  Object.assign(context, { fillStyle: colour, globalAlpha: 0.22 });
  context.fill();
  context.globalAlpha = 1;
}

/**
 * Draw series of {values, colour, label, width, dash, band}; value k lies at x = first + k·step.
 * `cursor` is the playback position, and `events` is [{position, label}].
 */
export function drawChart(context, box, colours, series, options = {}) {
  const { xLabel = "", first = 1, step = 1, cursor, events = [], format = formatNumber } = options;
  const top = box.y + drawLegend(context, box, series, colours, options.title);
  const bottom = box.y + box.height - 32;
  const left = box.x + 40;
  const right = box.x + box.width - 10;
  const count = Math.max(2, ...series.map(({ band, values }) => band?.length / 2 || values.length));
  const last = options.last ?? first + (count - 1) * step;
  const [min, max] = options.range ?? computeRange(series);
  const toX = (value) => left + ((value - first) / (last - first)) * (right - left);
  const toY = (value) => bottom - ((value - min) / (max - min)) * (bottom - top);
  const indexToX = (index) => toX(first + index * step);
  const drawLabel = (text, x, y, align, maxWidth) =>
    drawText(context, text, x, y, colours.muted, { size: 11, align, maxWidth });

  for (const tick of computeTicks(min, max, (bottom - top) / 32)) {
    drawSegment(context, left, toY(tick), right, toY(tick), colours.border, 1);
    drawLabel(format(tick), left - 5, toY(tick), "right");
  }
  drawSegment(context, left, bottom, right, bottom, colours.muted, 1);
  for (const tick of computeTicks(first, last, Math.max(2, (right - left) / 50), 1)) {
    drawLabel(formatNumber(tick), toX(tick), bottom + 10, "center");
  }
  drawLabel(xLabel, (left + right) / 2 - 10, bottom + 25, "center", box.width - 10);

  context.save();
  context.beginPath();
  context.rect(left - 2, top - 2, right - left + 4, bottom - top + 4);
  context.clip();
  for (const curve of series) if (curve.band) drawBand(context, curve, indexToX, toY);
  for (const curve of series.toReversed()) {
    const points = Array.from(curve.values, (value, index) => [indexToX(index), toY(value)]);
    drawLine(context, points, curve.colour, curve.width ?? 2, curve);
  }
  for (const { position, label } of events) {
    const x = toX(position);
    drawSegment(context, x, top, x, bottom, colours.muted, 1, { dash: [2, 3] });
    drawLabel(label, x + 4, top + 7, "left");
  }
  if (cursor < last) {
    const x = clamp(toX(cursor), left, right);
    drawSegment(context, x, top, x, bottom, colours.foreground, 1.5, { opacity: 0.6 });
  }
  context.restore();
}

export const getCostStyles = (colours) => ({
  best: { label: "best so far", colour: colours.BEST, width: 2.5 },
  mean: { label: "ants' mean", colour: colours.MEAN, width: 1.8 },
});

const getIterationAxis = ({ run, pinned, time }) => ({
  cursor: time,
  events: run.changes.map((position, index) => ({ position, label: index ? "" : "map changed" })),
  last: Math.max(2, run.iteration_count, pinned?.iteration_count ?? 0),
});

export function drawConvergence(context, box, state) {
  const { colours, run, frame } = state;
  const series = makeSeries(state, {
    ...getCostStyles(colours),
    optimum: {
      label: "optimum",
      colour: colours.OPTIMUM,
      width: 1.5,
      dash: [4, 4],
      currentOnly: true,
    },
  });
  drawChart(context, box, colours, series, {
    title: run.algorithm,
    xLabel: `${frame.cost_label} by iteration, ${run.rule}`,
    ...getIterationAxis(state),
  });
}

export function drawBranching(context, box, state) {
  const { colours, run, time } = state;
  const value = formatNumber(run.curves.branching[Math.ceil(time) - 1]);
  const label = `branching factor ${value}`;
  const series = makeSeries(state, { branching: { label, colour: colours.SCORE } });
  drawChart(context, box, colours, series, { xLabel: "iteration", ...getIterationAxis(state) });
}
