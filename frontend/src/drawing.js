// Drawing primitives. A box is {x, y, width, height}, and `context` is the canvas's 2-D context.

/** The fraction of an iteration's playing time that shows solution construction. */
export const CONSTRUCTION_PHASE = 0.8;
export const PURPLE = "#8E5BD1"; // visible in both themes, unlike the palette's black

const LIGHT_COLOURS = {
  background: "#FFFFFF",
  muted: "#666C73",
  border: "#E4E7EB",
  WALL: "#2B2F36",
};
const DARK_COLOURS = {
  background: "#111111",
  muted: "#A0A6AD",
  border: "#33383F",
  WALL: "#6B7280",
  ROUTE: "#FF7A2F",
  BEST: "#FF7A2F",
  PREVIOUS: "#777777",
  OPTIMUM: "#D0D4D9",
  // More pheromone is brighter, but stays blue: white is reserved for ants, snakes and labels.
  PHEROMONE: ["#141C26", "#1B3560", "#1F559B", "#1E7BC8", "#1FA3E0"],
};
// The offset along the heading, and the radius, of each part of an ant.
const ANT_SEGMENTS = [
  [-0.55, 0.42],
  [0.05, 0.26],
  [0.55, 0.32],
];
const cellBuffer = document.createElement("canvas");

export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/** The point at `fraction` of the way between two points or colours. */
export const interpolate = (from, to, fraction) =>
  from.map((value, axis) => value + (to[axis] - value) * fraction);

/** An HTML element with these properties and children. Strings become text nodes. */
export function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function formatNumber(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const magnitude = Math.abs(value);
  if (magnitude && (magnitude < 1e-3 || magnitude >= 1e7)) return value.toExponential(1);
  return String(magnitude >= 1000 ? Math.round(value) : Number(value.toPrecision(digits)));
}

/** The kernel's colours, adapted to the page's light or dark theme. */
export function makePalette(kernelColours, canvas) {
  const foreground = getComputedStyle(canvas).color || "rgb(0, 0, 0)";
  const isDark = Number(foreground.match(/[\d.]+/g)[1]) > 128;
  const colours = { ...kernelColours, ...(isDark ? DARK_COLOURS : LIGHT_COLOURS) };
  return { ...colours, foreground, isDark, colourMap: makeColourMap(colours.PHEROMONE) };
}

export const parseColour = (hex) =>
  [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));

/** 256 [red, green, blue] levels through evenly spaced stops. */
export function makeColourMap(stops) {
  const colours = stops.map(parseColour);
  return Array.from({ length: 256 }, (_, level) => {
    const position = (level / 256) * (stops.length - 1);
    const index = Math.floor(position);
    return interpolate(colours[index], colours[index + 1], position % 1).map(Math.round);
  });
}

/** Draw text, truncated to `maxWidth`, and return its width. */
export function drawText(context, text, x, y, colour, options = {}) {
  const { align = "left", size = 12, bold, maxWidth, halo } = options;
  context.font = `${bold ? 600 : 400} ${size}px system-ui, "Segoe UI", Arial, sans-serif`;
  context.textAlign = align;
  context.textBaseline = "middle";
  context.fillStyle = colour;
  if (maxWidth !== undefined && context.measureText(text).width > maxWidth) {
    text = text.slice(0, 200);
    while (text && context.measureText(`${text}…`).width > maxWidth) text = text.slice(0, -1);
    text += "…";
  }
  if (halo) {
    Object.assign(context, { strokeStyle: halo, lineWidth: 3, lineJoin: "round" });
    context.strokeText(text, x, y);
  }
  context.fillText(text, x, y);
  return context.measureText(text).width;
}

/** Draw a line through [x, y] points, with a gap wherever y is not finite. */
export function drawLine(context, points, colour, width, { dash = [], opacity = 1 } = {}) {
  context.save();
  Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
  Object.assign(context, { lineJoin: "round", lineCap: "round" });
  context.setLineDash(dash);
  context.beginPath();
  let isConnected = false;
  for (const [x, y] of points) {
    if (Number.isFinite(y) && !isConnected) context.moveTo(x, y);
    isConnected = Number.isFinite(y);
    if (isConnected) context.lineTo(x + 0.01, y); // the offset makes an isolated point visible
  }
  context.stroke();
  context.restore();
}

export function drawSegment(context, x1, y1, x2, y2, ...style) {
  const from = [x1, y1];
  const to = [x2, y2];
  drawLine(context, [from, to], ...style);
}

export function drawDisc(context, x, y, radius, fill, outline) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = fill;
  context.fill();
  if (!outline) return;
  Object.assign(context, { strokeStyle: outline, lineWidth: Math.min(1.5, radius / 3) });
  context.stroke();
}

export function drawCross(context, x, y, radius, colour) {
  drawSegment(context, x - radius, y - radius, x + radius, y + radius, colour, 2);
  drawSegment(context, x - radius, y + radius, x + radius, y - radius, colour, 2);
}

export function drawMarker(context, x, y, radius, fill, letter) {
  drawDisc(context, x, y, radius, fill, "#FFFFFF");
  const size = Math.round(1.25 * radius);
  drawText(context, letter, x, y + size / 16, "#000000", { align: "center", size, bold: true });
}

export function drawAnt(context, x, y, heading, size, colours) {
  const dx = Math.cos(heading) * size;
  const dy = Math.sin(heading) * size;
  context.beginPath();
  for (const [offset, radius] of ANT_SEGMENTS) {
    context.moveTo(x + offset * dx + radius * size, y + offset * dy);
    context.arc(x + offset * dx, y + offset * dy, radius * size, 0, 2 * Math.PI);
  }
  context.fillStyle = colours.isDark ? "#FFFFFF" : "#1A1A1A";
  Object.assign(context, { strokeStyle: colours.background, lineWidth: 1.5 });
  context.stroke();
  context.fill();
}

/** The angle of the direction from one point to another. */
export const getHeading = ([x1, y1], [x2, y2]) => Math.atan2(y2 - y1, x2 - x1);

/** Fill a box with cells. `getColour(index)` returns a cell's [red, green, blue]. */
export function drawCells(context, box, rows, columns, getColour) {
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  for (let index = 0; index < pixels.length; index++) {
    const colour = getColour(index);
    pixels[index] = 0xff000000 | (colour[2] << 16) | (colour[1] << 8) | colour[0];
  }
  if (cellBuffer.width !== columns || cellBuffer.height !== rows) {
    Object.assign(cellBuffer, { width: columns, height: rows });
  }
  cellBuffer.getContext("2d").putImageData(image, 0, 0);
  context.imageSmoothingEnabled = columns > box.width * devicePixelRatio;
  context.drawImage(cellBuffer, box.x, box.y, box.width, box.height);
}

/** A function from a flat cell index to the cell's centre. */
export function makeCellLocator(box, columns) {
  const size = box.width / columns;
  return (cell) => [
    box.x + ((cell % columns) + 0.5) * size,
    box.y + (Math.floor(cell / columns) + 0.5) * size,
  ];
}

/** Draw the scale of the kernel's `quantize_pheromone` under a box. */
export function drawColourBar(context, box, [min, max], colours) {
  const y = box.y + box.height + 11;
  const label = `${box.width > 220 ? "pheromone " : ""}τ   ${formatNumber(min)}`;
  const x = box.x + drawText(context, label, box.x, y, colours.muted, { size: 11 }) + 5;
  const bar = { x, y: y - 4, width: clamp(box.x + box.width - x - 45, 10, 110), height: 8 };
  const getLevel = (index) =>
    Math.floor(255 * Math.sqrt(((index / 63) * (max - min)) / (max || 1)));
  drawCells(context, bar, 1, 64, (index) => colours.colourMap[getLevel(index)]);
  drawText(context, formatNumber(max), x + bar.width + 5, y, colours.muted, { size: 11 });
}

/** The previous pheromone levels during construction, and then a fade to the updated ones. */
export function getPheromoneLevels({ frame: { levels, previous_levels: previous }, phase }) {
  const fraction = clamp((phase - CONSTRUCTION_PHASE) / (1 - CONSTRUCTION_PHASE), 0, 1);
  if (fraction === 1 || !previous) return levels;
  return levels.map((level, k) => previous[k] + (level - previous[k]) * fraction);
}

/** The best-so-far route, which changes when construction ends. */
export const getBestRoute = ({ frame, phase }) =>
  phase > CONSTRUCTION_PHASE ? frame.route : frame.previous_route;

/** The nodes that each ant visited. */
export function splitTracks(frame) {
  let end = 0;
  return Array.from(frame.track_lengths, (length) => {
    end += length;
    return frame.track_nodes.subarray(end - length, end);
  });
}
