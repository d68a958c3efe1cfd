// src/drawing.js
var CONSTRUCTION_PHASE = 0.8;
var PURPLE = "#8E5BD1";
var LIGHT_COLOURS = {
  background: "#FFFFFF",
  muted: "#666C73",
  border: "#E4E7EB",
  WALL: "#2B2F36"
};
var DARK_COLOURS = {
  background: "#111111",
  muted: "#A0A6AD",
  border: "#33383F",
  WALL: "#6B7280",
  ROUTE: "#FF7A2F",
  BEST: "#FF7A2F",
  PREVIOUS: "#777777",
  OPTIMUM: "#D0D4D9",
  // More pheromone is brighter, but stays blue: white is reserved for ants, snakes and labels.
  PHEROMONE: ["#141C26", "#1B3560", "#1F559B", "#1E7BC8", "#1FA3E0"]
};
var ANT_SEGMENTS = [
  [-0.55, 0.42],
  [0.05, 0.26],
  [0.55, 0.32]
];
var cellBuffer = document.createElement("canvas");
var clamp = (value, min, max) => Math.min(Math.max(value, min), max);
var interpolate = (from, to, fraction) => from.map((value, axis) => value + (to[axis] - value) * fraction);
function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
function formatNumber(value, digits = 3) {
  if (!Number.isFinite(value)) return "–";
  const magnitude = Math.abs(value);
  if (magnitude && (magnitude < 1e-3 || magnitude >= 1e7)) return value.toExponential(1);
  return String(magnitude >= 1e3 ? Math.round(value) : Number(value.toPrecision(digits)));
}
function makePalette(kernelColours, canvas) {
  const foreground = getComputedStyle(canvas).color || "rgb(0, 0, 0)";
  const isDark = Number(foreground.match(/[\d.]+/g)[1]) > 128;
  const colours = { ...kernelColours, ...isDark ? DARK_COLOURS : LIGHT_COLOURS };
  return { ...colours, foreground, isDark, colourMap: makeColourMap(colours.PHEROMONE) };
}
var parseColour = (hex) => [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
function makeColourMap(stops) {
  const colours = stops.map(parseColour);
  return Array.from({ length: 256 }, (_, level) => {
    const position = level / 256 * (stops.length - 1);
    const index = Math.floor(position);
    return interpolate(colours[index], colours[index + 1], position % 1).map(Math.round);
  });
}
function drawText(context, text, x, y, colour, options = {}) {
  const { align = "left", size = 12, bold, maxWidth, halo } = options;
  context.font = `${bold ? 600 : 400} ${size}px system-ui, "Segoe UI", Arial, sans-serif`;
  context.textAlign = align;
  context.textBaseline = "middle";
  context.fillStyle = colour;
  if (maxWidth !== void 0 && context.measureText(text).width > maxWidth) {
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
function drawLine(context, points, colour, width, { dash = [], opacity = 1 } = {}) {
  context.save();
  Object.assign(context, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity });
  Object.assign(context, { lineJoin: "round", lineCap: "round" });
  context.setLineDash(dash);
  context.beginPath();
  let isConnected = false;
  for (const [x, y] of points) {
    if (Number.isFinite(y) && !isConnected) context.moveTo(x, y);
    isConnected = Number.isFinite(y);
    if (isConnected) context.lineTo(x + 0.01, y);
  }
  context.stroke();
  context.restore();
}
function drawSegment(context, x1, y1, x2, y2, ...style) {
  const from = [x1, y1];
  const to = [x2, y2];
  drawLine(context, [from, to], ...style);
}
function drawDisc(context, x, y, radius, fill, outline) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fillStyle = fill;
  context.fill();
  if (!outline) return;
  Object.assign(context, { strokeStyle: outline, lineWidth: Math.min(1.5, radius / 3) });
  context.stroke();
}
function drawCross(context, x, y, radius, colour) {
  drawSegment(context, x - radius, y - radius, x + radius, y + radius, colour, 2);
  drawSegment(context, x - radius, y + radius, x + radius, y - radius, colour, 2);
}
function drawMarker(context, x, y, radius, fill, letter) {
  drawDisc(context, x, y, radius, fill, "#FFFFFF");
  const size = Math.round(1.25 * radius);
  drawText(context, letter, x, y + size / 16, "#000000", { align: "center", size, bold: true });
}
function drawAnt(context, x, y, heading, size, colours) {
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
var getHeading = ([x1, y1], [x2, y2]) => Math.atan2(y2 - y1, x2 - x1);
function drawCells(context, box, rows, columns, getColour2) {
  const image = new ImageData(columns, rows);
  const pixels = new Uint32Array(image.data.buffer);
  for (let index = 0; index < pixels.length; index++) {
    const colour = getColour2(index);
    pixels[index] = 4278190080 | colour[2] << 16 | colour[1] << 8 | colour[0];
  }
  if (cellBuffer.width !== columns || cellBuffer.height !== rows) {
    Object.assign(cellBuffer, { width: columns, height: rows });
  }
  cellBuffer.getContext("2d").putImageData(image, 0, 0);
  context.imageSmoothingEnabled = columns > box.width * devicePixelRatio;
  context.drawImage(cellBuffer, box.x, box.y, box.width, box.height);
}
function makeCellLocator(box, columns) {
  const size = box.width / columns;
  return (cell) => [
    box.x + (cell % columns + 0.5) * size,
    box.y + (Math.floor(cell / columns) + 0.5) * size
  ];
}
function drawColourBar(context, box, [min, max], colours) {
  const y = box.y + box.height + 11;
  const label = `${box.width > 220 ? "pheromone " : ""}τ   ${formatNumber(min)}`;
  const x = box.x + drawText(context, label, box.x, y, colours.muted, { size: 11 }) + 5;
  const bar = { x, y: y - 4, width: clamp(box.x + box.width - x - 45, 10, 110), height: 8 };
  const getLevel = (index) => Math.floor(255 * Math.sqrt(index / 63 * (max - min) / (max || 1)));
  drawCells(context, bar, 1, 64, (index) => colours.colourMap[getLevel(index)]);
  drawText(context, formatNumber(max), x + bar.width + 5, y, colours.muted, { size: 11 });
}
function getPheromoneLevels({ frame: { levels, previous_levels: previous }, phase }) {
  const fraction = clamp((phase - CONSTRUCTION_PHASE) / (1 - CONSTRUCTION_PHASE), 0, 1);
  if (fraction === 1 || !previous) return levels;
  return levels.map((level, k) => previous[k] + (level - previous[k]) * fraction);
}
var getBestRoute = ({ frame, phase }) => phase > CONSTRUCTION_PHASE ? frame.route : frame.previous_route;
function splitTracks(frame) {
  let end = 0;
  return Array.from(frame.track_lengths, (length) => {
    end += length;
    return frame.track_nodes.subarray(end - length, end);
  });
}

// src/kernel.js
var BUSY_MESSAGE = "Waiting for the kernel. The lab will catch up when no cell is running.";
var OFFLINE_MESSAGE = "The server has stopped, or cannot be reached. Start it, then reload.";
var BUSY_DELAY_MS = 800;
var POLL_INTERVAL_MS = 250;
var INPUT_EVENTS = ["pointerdown", "pointerup", "keydown", "change"];
function watchKernel(model, lab, root, signal) {
  const kernel = model.widget_manager?.kernel;
  const notice = createElement("p", { className: "aco-waiting", role: "alert", hidden: true });
  const pending = /* @__PURE__ */ new Map();
  let lastAnswerTime = 0;
  function ping() {
    const time = Date.now() + Math.random();
    model.send({ kind: "ping", time });
    return new Promise((resolve) => pending.set(time, resolve));
  }
  function handlePong({ pong }) {
    if (!pending.has(pong)) return;
    lastAnswerTime = Date.now();
    for (const [time, resolve] of pending) {
      pending.delete(time);
      setTimeout(resolve);
      if (time === pong) break;
    }
  }
  function poll() {
    const isOffline = (kernel?.connectionStatus ?? "connected") !== "connected";
    const [oldestTime = Infinity] = pending.keys();
    const isBusy = Date.now() > Math.max(oldestTime, lastAnswerTime) + BUSY_DELAY_MS;
    const text = isOffline ? OFFLINE_MESSAGE : BUSY_MESSAGE;
    if (notice.textContent !== text) notice.textContent = text;
    notice.hidden = !(isOffline || isBusy);
    const expectsUpdates = model.get("needs_polling") || model.get("clock").playing;
    if (expectsUpdates && !pending.size && !isOffline) ping();
  }
  root.append(notice);
  model.on("msg:custom", handlePong);
  for (const type of INPUT_EVENTS) lab.addEventListener(type, ping, { capture: true, signal });
  const timer = setInterval(poll, POLL_INTERVAL_MS);
  signal.addEventListener("abort", () => {
    clearInterval(timer);
    notice.remove();
  });
  return ping;
}

// src/work.js
var METADATA_KEY = "aco_labs";
var WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json";
var RESAVE_DELAY_MS = 500;
var TIME_FORMAT = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
var getLabId = (canvas) => canvas.get("scene")?.output_id;
var listCanvases = (widget) => getLabId(widget) ? [widget] : (widget.get("children") ?? []).flatMap(listCanvases);
async function locateLab(manager, id) {
  for (const cell of [...manager.context.model.cells]) {
    const modelIds = Array.from(
      { length: cell.outputs?.length ?? 0 },
      (_, index) => cell.outputs.get(index).data[WIDGET_MIME_TYPE]?.model_id
    );
    const ids = modelIds.filter((modelId) => modelId && manager.has_model?.(modelId) !== false);
    const results = await Promise.allSettled(ids.map((modelId) => manager.get_model(modelId)));
    const canvases = results.flatMap(({ value }) => value ? listCanvases(value) : []);
    const canvas = canvases.find((other) => getLabId(other) === id);
    if (canvas) {
      const kind = canvas.get("kind");
      const index = canvases.filter((other) => other.get("kind") === kind).indexOf(canvas);
      return { cellId: cell.id, slot: `${kind} ${index}`, canvas };
    }
  }
}
function createOffer(entry, actions) {
  const time = new Date(entry.time).toLocaleString(void 0, TIME_FORMAT);
  const { summary } = entry.settings;
  const createButton = ([label, onclick]) => createElement("button", { className: "jupyter-button", onclick }, label);
  return createElement(
    "div",
    {},
    createElement("b", {}, `${actions.Restore ? "Your work" : "Discarded work"} of ${time}`),
    createElement("span", { title: summary }, summary),
    ...Object.entries(actions).map(createButton)
  );
}
function watchSaves(context, canvas, ping, signal) {
  let hasChanged = false;
  let eventCount = 0;
  async function handleSaveState(_, state) {
    const eventIndex = ++eventCount;
    if (state === "started") hasChanged = false;
    if (state !== "completed") return;
    await Promise.all([ping(), new Promise((resolve) => setTimeout(resolve, RESAVE_DELAY_MS))]);
    if (hasChanged && eventIndex === eventCount) context.save();
  }
  canvas.on("change:saved_settings change:saved_worlds", () => hasChanged = true);
  context.saveState.connect(handleSaveState);
  signal.addEventListener("abort", () => context.saveState.disconnect(handleSaveState));
}
async function connectWorkStore(model, lab, ping, signal) {
  const context = model.widget_manager?.context;
  const id = getLabId(model);
  const location = context?.model?.cells && await locateLab(model.widget_manager, id);
  if (!location) return;
  const { cellId, slot, canvas } = location;
  const offers = createElement("section", { className: "aco-offers", ariaLabel: "Earlier work" });
  const discarded = /* @__PURE__ */ new Map();
  const findCell = () => [...context.model.cells].find((cell) => cell.id === cellId);
  const readEntries = () => findCell()?.getMetadata(METADATA_KEY) ?? [];
  function writeEntry(entryId, entry) {
    const entries = readEntries().filter((other) => other.id !== entryId);
    if (entry) entries.push(entry);
    if (entries.length) findCell()?.setMetadata(METADATA_KEY, entries);
    else findCell()?.deleteMetadata(METADATA_KEY);
  }
  function storeWork() {
    const settings = canvas.get("saved_settings");
    const worlds = canvas.get("saved_worlds");
    const entry = { id, slot, time: (/* @__PURE__ */ new Date()).toISOString(), settings, worlds };
    writeEntry(id, settings.summary ? entry : void 0);
  }
  function getActions(entry) {
    const setDiscarded = (isDiscarded) => {
      if (isDiscarded) discarded.set(entry.id, entry);
      else discarded.delete(entry.id);
      writeEntry(entry.id, isDiscarded ? void 0 : entry);
    };
    if (discarded.has(entry.id)) return { "Keep it": () => setDiscarded(false) };
    return {
      Restore: () => model.send({ kind: "restore", ...entry }),
      Discard: () => setDiscarded(true)
    };
  }
  function showOffers() {
    const stored = readEntries().filter((entry) => entry.slot === slot && entry.id !== id);
    const entries = [...stored, ...discarded.values()].sort((a, b) => b.time.localeCompare(a.time));
    offers.replaceChildren(...entries.map((entry) => createOffer(entry, getActions(entry))));
  }
  const inputController = new AbortController();
  function startStoring() {
    inputController.abort();
    canvas.on("change:saved_settings change:saved_worlds", storeWork);
    watchSaves(context, canvas, ping, signal);
  }
  for (const type of INPUT_EVENTS) {
    lab.addEventListener(type, startStoring, { capture: true, signal: inputController.signal });
  }
  model.on("msg:custom", ({ restored }) => restored && setTimeout(() => writeEntry(restored)));
  const { metadataChanged } = findCell();
  metadataChanged.connect(showOffers);
  signal.addEventListener("abort", () => metadataChanged.disconnect(showOffers));
  showOffers();
  lab.prepend(offers);
}

// src/notebook.js
var DISCONNECTED_MESSAGE = "The kernel has stopped, and so has this lab.";
var TERMINAL_STATUSES = ["restarting", "autorestarting", "dead"];
async function handleKernelMessage(model, message, buffers) {
  if (message.copy) {
    let text = "Copied. The same code is shown below.";
    try {
      await navigator.clipboard.writeText(message.copy);
    } catch {
      text = "The browser would not copy it. Select the code below, and copy it yourself.";
    }
    model.send({ kind: "status", text });
  } else if (message.download) {
    const href = URL.createObjectURL(new Blob(buffers));
    createElement("a", { href, download: message.download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 1e4);
  }
}
function handleKeyDown(event) {
  const runsCell = event.shiftKey && event.key === "Enter";
  if (event.key === "Escape") {
    event.target.blur();
    event.currentTarget.closest(".jp-Cell")?.focus({ preventScroll: true });
  } else if (!(event.ctrlKey || event.metaKey || runsCell)) {
    event.stopPropagation();
  }
}
function updateSavedOutput(cells, outputId, { data, transient }) {
  if (transient?.display_id !== outputId) return;
  const prefix = `<div class="aco-kept ${outputId}"`;
  for (const { outputs } of cells ?? []) {
    for (let index = 0; index < outputs?.length; index++) {
      const html = outputs.get(index).data["text/html"];
      if (String(html).startsWith(prefix) && html !== data["text/html"]) {
        outputs.set(index, { output_type: "display_data", data, metadata: {} });
      }
    }
  }
}
function scrollToFirstLab(lab) {
  const notebook = lab.closest(".jp-Notebook");
  const lastCell = [...notebook?.querySelectorAll(".jp-Cell") ?? []].at(-1);
  const isFirst = notebook?.querySelector(".aco-lab") === lab;
  if (isFirst && lastCell.matches(".jp-mod-active") && !lastCell.contains(lab)) {
    lab.scrollIntoView();
  }
}
function connectToNotebook(model, root, outputId) {
  const { kernel, context } = model.widget_manager ?? {};
  const selector = `.aco-kept.${outputId}`;
  const hidingStyle = root.appendChild(createElement("style", {}, `${selector} { display: none }`));
  const handleIopub = (_, { content }) => updateSavedOutput(context?.model?.cells, outputId, content);
  const handleStatus = (_, status) => TERMINAL_STATUSES.includes(status) && handleDisconnect();
  const abortController = new AbortController();
  const { signal } = abortController;
  let isAttached = false;
  const connection = {
    isDisconnected: false,
    attach() {
      const lab = !isAttached && root.closest(".aco-lab");
      if (!lab?.isConnected) return;
      isAttached = true;
      lab.addEventListener("keydown", handleKeyDown);
      const ping = watchKernel(model, lab, root, signal);
      connectWorkStore(model, lab, ping, signal).then(() => scrollToFirstLab(lab));
    },
    close() {
      abortController.abort();
      kernel?.iopubMessage?.disconnect(handleIopub);
      kernel?.statusChanged?.disconnect(handleStatus);
      kernel?.disposed?.disconnect(handleDisconnect);
    }
  };
  function handleDisconnect() {
    const lab = root.closest(".aco-lab");
    if (connection.isDisconnected || !lab) return;
    connection.isDisconnected = true;
    connection.close();
    hidingStyle.remove();
    for (const child of lab.children) {
      child.inert = true;
      child.classList.add("aco-disabled");
    }
    const isSaved = Boolean(document.querySelector(selector));
    const advice = isSaved ? "Run its cell again." : "Run it again, or reload the page.";
    const properties = { className: "aco-disconnected", role: "alert" };
    lab.prepend(createElement("p", properties, `${DISCONNECTED_MESSAGE} ${advice}`));
    lab.classList.toggle("aco-replaced", isSaved);
  }
  kernel?.iopubMessage?.connect(handleIopub);
  kernel?.statusChanged?.connect(handleStatus);
  kernel?.disposed?.connect(handleDisconnect);
  return connection;
}

// src/chart.js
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
  const margin = Math.max(0.06 * (max - min), 5e-3 * Math.abs(max)) || 1;
  return [min - margin, max + margin];
}
function makeSeries({ run, pinned, previousCurves, colours }, styles) {
  const select = (curves, band, getOverride) => Object.entries(styles).filter(([name]) => curves?.[name]?.some(Number.isFinite)).filter(([, style]) => !(getOverride && style.currentOnly)).map(([name, style], index, entries) => ({
    ...style,
    ...getOverride?.(index, entries.length > 1 ? ` ${name}` : ""),
    values: curves[name],
    band: band?.[name]
  }));
  const getPinnedStyle = (index, suffix) => ({
    colour: index ? PURPLE : colours.PINNED,
    label: `pinned${suffix}`
  });
  const getPreviousStyle = (index) => ({
    colour: colours.PREVIOUS,
    opacity: 0.7,
    label: index ? null : "previous"
  });
  const others = pinned ? select(pinned.curves, pinned.band, getPinnedStyle) : select(previousCurves, null, getPreviousStyle);
  return [...select(run?.curves, run?.band), ...others];
}
function drawLegend(context, box, series, colours, title) {
  let x = box.x;
  let y = box.y + 8;
  if (title) x += 12 + drawText(context, title, x, y, colours.foreground, { size: 11, bold: true });
  for (const { label, colour, dash, width } of series.filter(({ label: label2 }) => label2)) {
    if (x > box.x && x + 20 + 6 * label.length > box.x + box.width) {
      x = box.x;
      y += 15;
    }
    drawSegment(context, x + 2, y, x + 14, y, colour, width ?? 2, { dash });
    x += 30 + drawText(context, label, x + 19, y, colours.foreground, { size: 11 });
  }
  return y + 12 - box.y;
}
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
function drawChart(context, box, colours, series, options = {}) {
  const { xLabel = "", first = 1, step = 1, cursor, events = [], format = formatNumber } = options;
  const top = box.y + drawLegend(context, box, series, colours, options.title);
  const bottom = box.y + box.height - 32;
  const left = box.x + 40;
  const right = box.x + box.width - 10;
  const count = Math.max(2, ...series.map(({ band, values }) => band?.length / 2 || values.length));
  const last = options.last ?? first + (count - 1) * step;
  const [min, max] = options.range ?? computeRange(series);
  const toX = (value) => left + (value - first) / (last - first) * (right - left);
  const toY = (value) => bottom - (value - min) / (max - min) * (bottom - top);
  const indexToX = (index) => toX(first + index * step);
  const drawLabel = (text, x, y, align, maxWidth) => drawText(context, text, x, y, colours.muted, { size: 11, align, maxWidth });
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
var getCostStyles = (colours) => ({
  best: { label: "best so far", colour: colours.BEST, width: 2.5 },
  mean: { label: "ants' mean", colour: colours.MEAN, width: 1.8 }
});
var getIterationAxis = ({ run, pinned, time }) => ({
  cursor: time,
  events: run.changes.map((position, index) => ({ position, label: index ? "" : "map changed" })),
  last: Math.max(2, run.iteration_count, pinned?.iteration_count ?? 0)
});
function drawConvergence(context, box, state) {
  const { colours, run, frame } = state;
  const series = makeSeries(state, {
    ...getCostStyles(colours),
    optimum: {
      label: "optimum",
      colour: colours.OPTIMUM,
      width: 1.5,
      dash: [4, 4],
      currentOnly: true
    }
  });
  drawChart(context, box, colours, series, {
    title: run.algorithm,
    xLabel: `${frame.cost_label} by iteration, ${run.rule}`,
    ...getIterationAxis(state)
  });
}
function drawBranching(context, box, state) {
  const { colours, run, time } = state;
  const value = formatNumber(run.curves.branching[Math.ceil(time) - 1]);
  const label = `branching factor ${value}`;
  const series = makeSeries(state, { branching: { label, colour: colours.SCORE } });
  drawChart(context, box, colours, series, { xLabel: "iteration", ...getIterationAxis(state) });
}

// src/renderers/bridge.js
var SEGMENT_COUNT = 60;
function computeArc(length, side) {
  let low = 0;
  let high = Math.PI;
  for (let step = 0; step < 30; step++) {
    const middle = (low + high) / 2;
    if (middle / Math.sin(middle) < length) low = middle;
    else high = middle;
  }
  const radius = 0.5 / Math.sin(low);
  return Array.from({ length: SEGMENT_COUNT + 1 }, (_, index) => {
    const angle = low * (2 * index / SEGMENT_COUNT - 1);
    return [0.5 + radius * Math.sin(angle), side * radius * (Math.cos(angle) - Math.cos(low))];
  });
}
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
    box.y + box.height / 2 + 8 + (y - (top + bottom) / 2) * scale
  ];
  return arcs.map((points) => points.map(toCanvas));
}
var getBranchNames = ({ durations }) => durations[0] === durations[1] ? ["upper", "lower"] : ["short", "long"];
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
    drawAnt(
      context,
      x - 4.5 * Math.sin(heading),
      y + 4.5 * Math.cos(heading),
      heading,
      6.5,
      colours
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
var formatPercent = (fraction) => `${Math.round(100 * fraction)}%`;
function drawTraffic(context, box, state) {
  const { colours, run, time } = state;
  const [shortName, longName] = getBranchNames(run);
  const series = makeSeries(state, {
    short: { label: `${shortName} branch`, colour: colours.SHORT },
    long: { label: `${longName} branch`, colour: colours.LONG, currentOnly: true }
  });
  drawChart(context, box, colours, series, {
    xLabel: "ants so far (share of the last 50)",
    first: 0,
    range: [-0.02, 1.02],
    format: formatPercent,
    cursor: time,
    events: run.late ? [{ position: run.late, label: `${shortName} opens` }] : []
  });
}
function getMetrics({ run, frame }) {
  if (!run) return [];
  const names = getBranchNames(run);
  const formatTau = (branch) => Math.round(frame.branch_pheromone[branch]).toLocaleString("en");
  return [
    [formatPercent(run.curves.short[frame.position]), `on the ${names[0]} branch`],
    ...names.map((name, branch) => [formatTau(branch), `τ ${name}`])
  ];
}
var bridge_default = {
  rate: 10,
  hint: "Press Play to watch the ants cross from both ends.",
  getAspect: () => 1.3,
  drawBoard,
  getPanels: () => [drawTraffic],
  getMetrics
};

// src/renderers/explore.js
function drawPheromoneTable(context, panel, state) {
  const { frame, colours } = state;
  if (!frame.levels) return;
  const [rows, columns] = frame.shape;
  const width = panel.width - 30;
  const preferredHeight = Math.max(0.35 * panel.height, 1.5 * width * rows / columns);
  const height = Math.min(panel.height - 38, preferredHeight);
  const box = { x: panel.x + 26, y: panel.y + 18, width, height };
  const cellWidth = width / columns;
  const cellHeight = height / rows;
  const getCentre = (index) => [
    box.x + (index % columns + 0.5) * cellWidth,
    box.y + (Math.floor(index / columns) + 0.5) * cellHeight
  ];
  const levels = getPheromoneLevels(state);
  drawCells(context, box, frame.rows, frame.columns, (cell) => colours.colourMap[levels[cell]]);
  Object.assign(context, { strokeStyle: colours.muted, lineWidth: 0.5 });
  context.strokeRect(box.x, box.y, width, height);
  drawColourBar(context, box, frame.tau_range, colours);
  const drawTick = (index, x, y, align) => drawText(context, `${index}`, x, y, colours.muted, { size: 10, align });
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
    titleStyle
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
    const nearest = distances.reduce((best, d, k) => d < distances[best] ? k : best, 0);
    return dots.length ? ["inspect", { location: nearest }] : null;
  });
}
drawPheromoneTable.weight = 0.8;
function drawUserImage(context, box, { image }) {
  context.imageSmoothingEnabled = true;
  context.imageSmoothingQuality = "high";
  if (image) context.drawImage(image, box.x, box.y, box.width, box.height);
}
var explore_default = {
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
    return frame.inspector ? panels.toReversed() : panels;
  }
};

// src/details.js
var MAX_LISTED_MOVES = 8;
function getMoveColour({ PALETTE, BLACK }, rank) {
  return PALETTE[rank] === BLACK ? PURPLE : PALETTE[rank];
}
function selectMoves({ moves, chosen, columns: { probability } }) {
  const indices = [...moves.keys()];
  if (indices.length > MAX_LISTED_MOVES) indices.sort((a, b) => probability[b] - probability[a]);
  const listed = indices.slice(0, MAX_LISTED_MOVES);
  return chosen === void 0 || listed.includes(chosen) ? listed : listed.with(-1, chosen);
}
var formatPercent2 = (fraction) => fraction > 0 && fraction < 5e-4 ? "<0.1%" : `${(100 * fraction).toFixed(1)}%`;
var createRow = (tag, cells) => createElement("tr", {}, ...cells.map((cell) => createElement(tag, {}, cell)));
function createTable(columns, rows, chosen) {
  const elements = rows.map((cells) => createRow("td", cells));
  elements[chosen]?.classList.add("aco-chosen");
  return createElement("table", {}, createRow("th", columns), ...elements);
}
function createSwatch(colour, label) {
  return createElement(
    "span",
    { className: "aco-swatch", style: `border-color: ${colour}` },
    label
  );
}
function drawMoves(context, { frame: { inspector }, colours }, getCentre, size) {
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
  const createButton = (symbol, title2, location2, disabled) => {
    const onclick = () => send("inspect", { location: location2 });
    return createElement("button", { title: title2, ariaLabel: title2, disabled, onclick }, symbol);
  };
  const header = createElement(
    "header",
    {},
    createElement("b", {}, title),
    createButton("×", "Close", null)
  );
  if (decision_count) {
    header.prepend(
      createButton("‹", "Earlier decision", location - 1, location === 0),
      createButton("›", "Later decision", location + 1, location === decision_count - 1)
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
    formatPercent2(probability[move])
  ]);
  const hiddenCount = inspector.moves.length - moves.length;
  if (hiddenCount) {
    rows.push([`${hiddenCount} more`, "", "", "", formatPercent2(Math.max(0, 1 - cumulative))]);
  }
  const columns = ["move", "τ", "η", "τᵅ·ηᵝ", "probability"];
  const table = createTable(columns, rows, moves.indexOf(inspector.chosen));
  const { alpha, beta, q0 } = inspector;
  let settings = `α ${formatNumber(alpha)}, β ${formatNumber(beta)}, q0 ${formatNumber(q0)}`;
  if (q0) settings += `: ${formatPercent2(q0)} of the time it takes the greedy move`;
  return createElement(
    "section",
    { className: "aco-inspector" },
    createInspectorHeader(inspector, send),
    wheel,
    createElement("div", {}, table),
    createElement("footer", {}, settings)
  );
}
var getDirectionColours = ({ ROUTE, NEST, FOOD }) => [ROUTE, PURPLE, NEST, FOOD];
function createDecision({ decision: { title, columns, rows, chosen }, best }, colours) {
  const swatches = best ? [] : getDirectionColours(colours);
  const labelledRows = rows.map(([label, ...cells], index) => [
    swatches[index] ? createSwatch(swatches[index], label) : label,
    ...cells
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
    ...distances.map(formatDistance)
  ]);
  const table = createTable(columns, rows);
  return createElement("section", { className: "aco-visits", tabIndex: 0 }, table);
}
function updateDetails(root, { frame, colours }, send) {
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
function updateList(root, items, createItem) {
  const cacheKey = JSON.stringify(items);
  if (root.cacheKey !== cacheKey) root.replaceChildren(...items.map(createItem));
  root.cacheKey = cacheKey;
}
var createMetric = ([value, label]) => createElement("div", {}, createElement("b", {}, value), createElement("span", {}, label));
var createCaption = ([role, caption]) => createElement("p", {}, createElement("b", { className: role }, role), caption);

// src/renderers/tsp.js
var WIDTH_BIN_COUNT = 16;
var HIT_RADIUS = 12;
var MAX_LABELS = 150;
var countCities = (frame) => frame.xy.length / 2;
var getCityLabel = (frame, city) => frame.names?.[city] ?? String(city);
function drawPheromone(context, state, getCentre, maxWidth) {
  const { frame, colours } = state;
  const levels = getPheromoneLevels(state);
  const paths = Array.from({ length: WIDTH_BIN_COUNT }, () => new Path2D());
  levels.forEach((level, edge) => {
    const path = paths[Math.floor(level * WIDTH_BIN_COUNT / 256)];
    path.moveTo(...getCentre(frame.edges[2 * edge]));
    path.lineTo(...getCentre(frame.edges[2 * edge + 1]));
  });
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
function drawAnts2(context, { frame, phase, colours }, getCentre) {
  for (const tour of splitTracks(frame)) {
    const steps = phase / CONSTRUCTION_PHASE * (frame.closed ? tour.length : tour.length - 1);
    const from = getCentre(tour[Math.floor(steps) % tour.length]);
    const to = getCentre(tour[(Math.floor(steps) + 1) % tour.length]);
    drawAnt(context, ...interpolate(from, to, steps % 1), getHeading(from, to), 6, colours);
  }
}
function makeCityLocator(box, { frame: { xy }, camera: { zoom, x, y } }) {
  return (city) => [
    box.x + (xy[2 * city] - x) * zoom * box.width,
    box.y + (1 - xy[2 * city + 1] - y) * zoom * box.height
  ];
}
function findCityAt(box, state, x, y) {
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
function drawLabels(context, box, { frame, colours }, getCentre, cities) {
  const occupied = cities.map(getCentre).map(([x, y]) => [x - 3, y - 3, x + 3, y + 3]);
  const isFree = ([left, top, right, bottom]) => !occupied.some(
    (other) => left < other[2] && right > other[0] && top < other[3] && bottom > other[1]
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
      ...[-11, 12].flatMap((dy) => [x, x - width].map((left) => [left, y + dy]))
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
function drawBoard2(context, box, state) {
  const { frame, colours, phase, camera, pointer } = state;
  const getCentre = makeCityLocator(box, state);
  const spacing = camera.zoom * box.width / Math.sqrt(countCities(frame));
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
  const labelled = frame.names || frame.visits ? visible : Array.from(frame.inspector?.targets ?? []);
  if (labelled.length <= MAX_LABELS) drawLabels(context, box, state, getCentre, labelled);
  if (frame.levels && phase < CONSTRUCTION_PHASE) drawAnts2(context, state, getCentre);
  context.restore();
  const hovered = pointer && findCityAt(box, state, ...pointer);
  if (visible.includes(hovered)) {
    drawTooltip(
      context,
      box,
      getCentre(hovered),
      frame.names?.[hovered] ?? `city ${hovered}`,
      colours
    );
  }
}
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
function drawMatrix(context, box, state) {
  const { frame, colours } = state;
  const count = countCities(frame);
  const labelWidth = frame.names ? Math.min(60, 0.3 * box.width) : 6 * `${count}`.length + 4;
  const isKeyBeside = box.width > box.height + labelWidth + 60;
  const side = Math.min(box.width - labelWidth - 2, box.height - (isKeyBeside ? 34 : 68));
  const size = Math.min(count, Math.floor(side));
  const matrix = new Int16Array(size * size).fill(-1);
  getPheromoneLevels(state).forEach((level, edge) => {
    const row = Math.floor(frame.edges[2 * edge] * size / count);
    const column = Math.floor(frame.edges[2 * edge + 1] * size / count);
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
    colours
  );
  context.fillStyle = colours.border;
  context.fillRect(x, y + 22, 10, 10);
  drawText(context, "no trail", x + 14, y + 27, colours.muted, style);
}
drawMatrix.weight = 0.7;
var tsp_default = {
  rate: 0.4,
  getAspect: ({ frame }) => frame.aspect,
  drawBoard: drawBoard2,
  getPanels: () => [drawConvergence, drawMatrix],
  locate(box, state, x, y) {
    const { camera } = state;
    return [
      camera.x + (x - box.x) / box.width / camera.zoom,
      1 - camera.y - (y - box.y) / box.height / camera.zoom,
      findCityAt(box, state, x, y),
      state.frame.cities_id
    ];
  },
  getCursor: ([, , city]) => city === null ? "crosshair" : "pointer",
  canPan: ([, , city], { frame }) => city === null || frame.tool === "Inspect"
};

// src/renderers/graph.js
var ENDPOINT_RADIUS = 9;
var TRAIL_WIDTH = 6;
function drawBoard3(context, box, state) {
  const { frame, colours } = state;
  const getCentre = makeCityLocator(box, state);
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  context.beginPath();
  for (let end = 0; end < frame.edges.length; end += 2) {
    context.moveTo(...getCentre(frame.edges[end]));
    context.lineTo(...getCentre(frame.edges[end + 1]));
  }
  Object.assign(context, { strokeStyle: colours.muted, lineWidth: 0.5 });
  context.stroke();
  if (frame.levels) drawPheromone(context, state, getCentre, TRAIL_WIDTH);
  drawDisc(context, ...getCentre(frame.nest), ENDPOINT_RADIUS, colours.NEST, colours.foreground);
  drawDisc(context, ...getCentre(frame.food), ENDPOINT_RADIUS, colours.FOOD, colours.foreground);
  context.restore();
  tsp_default.drawBoard(context, box, state);
  state.addHitRegion(box, (x, y) => {
    const node = findCityAt(box, state, x, y);
    if (node === null) return null;
    return ["inspect", { location: node === frame.inspector?.location ? null : node }];
  });
}
var graph_default = {
  ...tsp_default,
  rate: 1,
  hint: "Click a node: an ant's view. Drag: pan. Wheel: zoom.",
  drawBoard: drawBoard3,
  getPanels: () => [drawConvergence],
  canPan: () => true
};

// src/renderers/grid.js
var TERRAIN_TINT = [150, 110, 60];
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
function drawAnts3(context, { frame, phase, colours }, getCentre, size) {
  const tracks = splitTracks(frame);
  const lengths = tracks.map((track) => track.length).sort((a, b) => a - b);
  const progress = Math.min(phase / CONSTRUCTION_PHASE, 1);
  const median = lengths[lengths.length >> 1];
  const steps = median * progress + (lengths.at(-1) - median) * progress ** 8;
  for (const [ant, track] of tracks.entries()) {
    const step = Math.min(Math.floor(steps), track.length - 1);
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
function drawBoard4(context, box, state) {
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
    drawAnts3(context, state, getCentre, size);
  }
  const radius = clamp(0.58 * size, 8, 16);
  drawMarker(context, ...getCentre(frame.nest), radius, colours.NEST, "N");
  drawMarker(context, ...getCentre(frame.food), radius, colours.FOOD, "F");
  if (frame.inspector) drawMoves(context, state, getCentre, size);
}
var grid_default = {
  rate: 0.6,
  getAspect: ({ frame }) => frame.columns / frame.rows,
  drawBoard: drawBoard4,
  getPanels: () => [drawConvergence],
  locate(box, { frame }, x, y) {
    const size = box.width / frame.columns;
    return [Math.floor((y - box.y) / size), Math.floor((x - box.x) / size)];
  },
  getCursor([row, column], { frame }) {
    return [frame.nest, frame.food].includes(row * frame.columns + column) ? "grab" : "crosshair";
  }
};

// src/renderers/snake.js
var WALK_SECONDS = 1.5;
function getScore({ meals }, step) {
  const nextIndex = meals.findIndex((meal) => meal > step);
  return nextIndex < 0 ? meals.length : nextIndex;
}
var getMaxScore = (run) => run.shape[0] * run.shape[1] - run.start_length;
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
function drawTracks(context, { run, frame, colours, isPlaying, pausedSeconds }, getCentre, size, food) {
  const tracks = splitTracks(frame);
  const offsets = [-1, 1, -run.shape[1], run.shape[1]];
  const progress = isPlaying ? 1 : Math.min(pausedSeconds / WALK_SECONDS, 1);
  const steps = progress ** 1.5 * Math.max(...frame.track_lengths);
  for (const [ant, track] of tracks.entries()) {
    const direction = offsets.indexOf(track[1] - track[0]);
    const colour = !frame.best && getDirectionColours(colours)[direction] || PURPLE;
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
        colours
      );
    } else if (track.at(-1) !== food) {
      drawCross(context, ...position, Math.max(2, 0.1 * size), colour);
    }
  }
}
function drawBoard5(context, box, state) {
  const { run, frame, time, colours } = state;
  if (!run) return;
  const [rows, columns] = run.shape;
  const size = box.width / columns;
  drawCells(context, box, rows, columns, (cell) => colours.colourMap[frame.levels?.[cell] ?? 0]);
  Object.assign(context, { strokeStyle: colours.muted, lineWidth: 1 });
  context.strokeRect(box.x, box.y, box.width, box.height);
  if (frame.levels) drawColourBar(context, box, frame.tau_range, colours);
  const getCentre = makeCellLocator(box, columns);
  const getPoint = (index) => {
    const from = getCentre(run.heads[Math.floor(index)]);
    return interpolate(from, getCentre(run.heads[Math.ceil(index)]), index % 1);
  };
  const getPath = (start, end) => [
    getPoint(start),
    ...Array.from(run.heads.subarray(Math.ceil(start), Math.floor(end) + 1), getCentre),
    getPoint(end)
  ];
  const score = getScore(run, time);
  const head = time + run.start_length - 1;
  const isEating = run.meals[score] === Math.ceil(time);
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
  if (food !== void 0) drawMarker(context, ...getCentre(food), 0.44 * size, colours.FOOD, "F");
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
      values: frame.best.map(() => frame.reserve_cost)
    }
  ];
  drawChart(context, box, colours, series, { xLabel: "this search's cost, by iteration" });
}
function drawScoreChart(context, box, state) {
  const { colours, run, time } = state;
  const series = makeSeries(state, {
    score: { label: "score", colour: colours.SCORE, width: 2.5 }
  });
  drawChart(context, box, colours, series, {
    xLabel: "score, by step",
    first: 0,
    step: run.stride,
    cursor: time,
    range: [0, 1.03 * getMaxScore(run)]
  });
}
function getMetrics2({ run, time }) {
  if (!run) return [];
  const step = Math.floor(time);
  return [
    [`${getScore(run, step)} / ${getMaxScore(run)}`, "score"],
    [step.toLocaleString("en"), "steps"],
    [
      run.finished && time >= run.length ? run.status : "playing",
      run.finished ? "status" : "computing"
    ]
  ];
}
var snake_default = {
  rate: 12,
  pauseAnimationSeconds: WALK_SECONDS,
  hasExtraPanel: () => true,
  // the table that explains a move
  getAspect: ({ run }) => run ? run.shape[1] / run.shape[0] : 1,
  drawBoard: drawBoard5,
  getPanels: ({ frame, pinned }) => frame.best && !pinned ? [drawSearchChart, drawScoreChart] : [drawScoreChart],
  getMetrics: getMetrics2
};

// src/parameter-map.js
var BEST_TO_WORST = makeColourMap(["#FFF7D6", "#FDC55B", "#F0782E", "#B5305F", "#4B1A6B"]);
var getColour = (fraction) => `rgb(${BEST_TO_WORST[Math.round(255 * Math.sqrt(fraction))]})`;
function getSampledCells({ cells }) {
  return Array.from({ length: cells.length / 4 }, (_, index) => {
    const [row, column, mean, seedCount] = cells.subarray(4 * index, 4 * index + 4);
    return { column, row, mean, seedCount };
  });
}
function findNearestCell(cells, column, row) {
  const getDistance = (cell) => Math.hypot(cell.column - column, cell.row - row);
  const neighbours = cells.filter((cell) => getDistance(cell) < 1.5);
  return neighbours.sort((a, b) => getDistance(a) - getDistance(b))[0];
}
function formatTitle(cells, hovered, isComplete, costLabel) {
  if (hovered) {
    const mean = Number.isFinite(hovered.mean) ? formatNumber(hovered.mean, 4) : "some found no route";
    return `${mean}, over ${hovered.seedCount} seeds`;
  }
  const seedCount = Math.min(...cells.map((cell) => cell.seedCount));
  return `mean best ${costLabel}, ${isComplete ? `${seedCount} seeds` : "filling in"}`;
}
function drawScale(context, left, right, y, best, worst, colours) {
  const drawLabel = (value, x, align) => drawText(context, formatNumber(value, 4), x, y, colours.muted, { size: 11, align });
  const start = left + drawLabel(best, left, "left") + 4;
  const end = right - drawLabel(worst, right, "right") - 4;
  for (let x = start; x < end; x++) {
    context.fillStyle = getColour((x - start) / (end - start));
    context.fillRect(x, y - 4, 1.5, 8);
  }
}
function drawParameterMap(context, box, state) {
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
  means.sort((a, b) => run.maximize ? b - a : a - b);
  const best = means[0];
  const worst = means.at(-1);
  for (let column = 0; column < count; column++) {
    for (let row = 0; row < count; row++) {
      const cell = findNearestCell(cells, column, row);
      const isFeasible = Number.isFinite(cell?.mean);
      context.fillStyle = isFeasible ? getColour((cell.mean - best) / (worst - best) || 0) : colours.border;
      context.fillRect(getLeft(column), getTop(row), cellWidth + 0.5, cellHeight + 0.5);
      if (cell && !isFeasible) {
        drawText(context, "×", ...getCentre(column, row), colours.muted, { align: "center" });
      }
    }
  }
  const bottom = area.y + area.height;
  const drawTick = (value, x, y, align) => drawText(context, `${value}`, x, y, colours.muted, { size: 10, align });
  for (let k = 0; k < count; k++) {
    const [x, y] = getCentre(k, k);
    if (cellWidth > 24 || k % 2 === 0) drawTick(xAxis.levels[k], x, bottom + 8, "center");
    if (cellHeight > 11 || k % 2 === 0) drawTick(yAxis.levels[k], area.x - 3, y, "right");
  }
  const drawSymbol = ({ symbol }, x, y, align) => drawText(context, symbol, x, y, colours.foreground, { align, bold: true });
  drawSymbol(xAxis, getLeft(count / 2), bottom + 21, "center");
  drawSymbol(yAxis, area.x - 4, box.y + 8, "right");
  if (!parameterMap.marker.includes(null)) {
    drawDisc(context, ...getCentre(...parameterMap.marker.toReversed()), 4.5, "#000", "#FFF");
  }
  const isHovered = ({ column, row }) => column === getColumn(pointer[0]) && row === getRow(pointer[1]);
  const hovered = pointer && cells.find(isHovered);
  const title = formatTitle(cells, hovered, cells.length === count * count, frame.cost_label);
  const titleStyle = { size: 11, maxWidth: area.width - 4 };
  drawText(context, title, area.x + 4, box.y + 8, colours.foreground, titleStyle);
  if (means.length) {
    drawScale(context, area.x, getLeft(count), box.y + box.height - 11, best, worst, colours);
  }
  state.addHitRegion(area, (x, y) => [
    "set",
    { values: { [xAxis.name]: xAxis.levels[getColumn(x)], [yAxis.name]: yAxis.levels[getRow(y)] } }
  ]);
}
drawParameterMap.weight = 0.9;

// src/pointer.js
var DRAG_THRESHOLD = 4;
var SCROLL_COOLDOWN_MS = 400;
var MAX_ZOOM = 4096;
var contains = (box, x, y) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
var Pointer = class {
  camera = { zoom: 1, x: 0, y: 0 };
  // x and y are the fractions of the board left of and above it
  position = null;
  // in canvas units, while the pointer is over the canvas
  stroke = null;
  // the press in progress
  lastScrollTime = 0;
  constructor(stage, signal) {
    this.stage = stage;
    this.renderer = stage.renderer;
    const { canvas } = stage;
    canvas.onpointerdown = (event) => this.handleDown(event);
    canvas.onmousedown = ({ detail }) => {
      if (this.stroke) this.stroke.isRepeat = detail > 1;
    };
    canvas.onpointermove = (event) => this.handleMove(event);
    canvas.onpointerup = () => this.handleUp();
    canvas.onpointercancel = () => this.endStroke();
    canvas.onpointerleave = () => this.setPosition(null);
    canvas.onwheel = (event) => this.handleWheel(event);
    addEventListener("scroll", () => this.lastScrollTime = Date.now(), { capture: true, signal });
  }
  getCanvasPosition(event) {
    const { canvas, scale } = this.stage;
    const { left, top } = canvas.getBoundingClientRect();
    return [(event.clientX - left) / scale, (event.clientY - top) / scale];
  }
  /** The renderer's point under the pointer. During a stroke it is clamped to the board. */
  getBoardPoint(event) {
    if (!this.renderer.locate || !this.stage.drawn) return null;
    const { box, state } = this.stage.drawn;
    const [x, y] = this.getCanvasPosition(event);
    if (!this.stroke && !contains(box, x, y)) return null;
    const right = box.x + box.width - 0.01;
    const bottom = box.y + box.height - 0.01;
    return this.renderer.locate(box, state, clamp(x, box.x, right), clamp(y, box.y, bottom));
  }
  findHitRegion(event) {
    return this.stage.hitRegions.find(({ box }) => contains(box, ...this.getCanvasPosition(event)));
  }
  setPosition(position) {
    this.position = position;
    if (this.renderer.canPan || this.stage.parameterMap.axes) this.stage.requestRedraw();
  }
  handleDown(event) {
    if (event.button !== 0) return;
    const { stage } = this;
    const point = this.getBoardPoint(event);
    const origin = this.getCanvasPosition(event);
    const message = this.findHitRegion(event)?.getMessage(...origin);
    if (message) stage.send(...message);
    if (!point) return;
    stage.canvas.setPointerCapture(event.pointerId);
    const panStart = this.renderer.canPan?.(point, stage.drawn.state) && this.camera;
    this.stroke = { id: Date.now(), points: [point], origin, panStart };
    stage.time = Math.ceil(stage.time);
    if (stage.clock.playing) stage.sendTick();
  }
  handleMove(event) {
    const { stage, stroke } = this;
    const point = this.getBoardPoint(event);
    const [x, y] = this.getCanvasPosition(event);
    this.setPosition([x, y]);
    if (!stroke) {
      const cursor = point ? this.renderer.getCursor(point, stage.drawn.state) : "";
      stage.canvas.style.cursor = this.findHitRegion(event) ? "pointer" : cursor;
      return;
    }
    const dx = x - stroke.origin[0];
    const dy = y - stroke.origin[1];
    stroke.isDrag ||= Math.hypot(dx, dy) > DRAG_THRESHOLD;
    if (!stroke.isDrag) return;
    if (stroke.panStart) {
      const { width, height } = stage.drawn.box;
      const { zoom, x: left, y: top } = stroke.panStart;
      this.setCamera(zoom, left - dx / width / zoom, top - dy / height / zoom);
    } else if (stroke.points.length === 1 || String(point) !== String(stroke.points.at(-1))) {
      stroke.points = [...stroke.points, point];
      this.sendStroke();
    }
  }
  handleUp() {
    if (this.stroke && !this.stroke.isDrag && !this.stroke.isRepeat) this.sendStroke();
    this.endStroke();
  }
  sendStroke() {
    this.stage.send("pointer", { points: this.stroke.points, stroke_id: this.stroke.id });
  }
  endStroke() {
    this.stroke = null;
    this.stage.requestRedraw();
  }
  setCamera(zoom, x, y) {
    this.camera = { zoom, x: clamp(x, 0, 1 - 1 / zoom), y: clamp(y, 0, 1 - 1 / zoom) };
    this.stage.requestRedraw();
  }
  /** Zoom about an anchor, which is given as fractions of the board's width and height. */
  zoomBy(factor, anchorX = 0.5, anchorY = 0.5) {
    const { zoom, x, y } = this.camera;
    const nextZoom = clamp(zoom * factor, 1, MAX_ZOOM);
    const shrinkage = 1 / zoom - 1 / nextZoom;
    this.setCamera(nextZoom, x + anchorX * shrinkage, y + anchorY * shrinkage);
  }
  handleWheel(event) {
    if (!this.renderer.canPan || !this.getBoardPoint(event)) return;
    if (Date.now() < this.lastScrollTime + SCROLL_COOLDOWN_MS) return;
    if (event.deltaY > 0 && this.camera.zoom === 1) return;
    event.preventDefault();
    const { box } = this.stage.drawn;
    const [x, y] = this.getCanvasPosition(event);
    const factor = Math.exp(-clamp(event.deltaY, -100, 100) / 250);
    this.zoomBy(factor, (x - box.x) / box.width, (y - box.y) / box.height);
  }
  createZoomButtons() {
    const createButton = (symbol, title, factor) => createElement(
      "button",
      { title, ariaLabel: title, onclick: () => this.zoomBy(factor) },
      symbol
    );
    return createElement(
      "div",
      { className: "aco-zoom" },
      createButton("+", "Zoom in", 2),
      createButton("−", "Zoom out", 0.5),
      createButton("□", "Show all", 0)
    );
  }
};

// src/stage.js
var ARRAY_TYPES = { uint8: Uint8Array, int32: Int32Array, float32: Float32Array };
var TICK_INTERVAL_MS = 50;
var SCREENSHOT_DEBOUNCE_MS = 250;
var SCREENSHOT_MAX_DELAY_MS = 3e3;
var BOARD_GAP = 18;
var CAPTION_HEIGHT = 20;
var FOOTER_HEIGHT = 20;
var METRICS_HEIGHT = 46;
var METRICS_WIDTH = 340;
var COMPARED_COLUMN_WIDTH = 250;
var COMPARED_METRICS_HEIGHT = 58;
var DETAILS_WIDTH = 330;
var MIN_CHART = { width: 150, height: 95, area: 3e4 };
function deserialize(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(deserialize);
  if (value.dtype in ARRAY_TYPES) {
    const { buffer, byteOffset, byteLength } = value.buffer;
    return new ARRAY_TYPES[value.dtype](buffer.slice(byteOffset, byteOffset + byteLength));
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, deserialize(item)]));
}
function splitBox(box, panels) {
  const isHorizontal = box.width > 1.25 * box.height;
  const axis = isHorizontal ? "x" : "y";
  const extent = isHorizontal ? "width" : "height";
  const gap = isHorizontal ? 8 : 2;
  const weights = panels.map((panel) => panel.weight ?? 1);
  const unit = (box[extent] - gap * (panels.length - 1)) / weights.reduce((a, b) => a + b, 0);
  let offset = box[axis];
  return weights.map((weight) => {
    const tile = { ...box, [axis]: offset, [extent]: weight * unit };
    offset += tile[extent] + gap;
    return tile;
  });
}
function layOutPanels(box, panels) {
  if (panels.length <= 2 || box.width > 170 * panels.length) return splitBox(box, panels);
  const [first, rest] = splitBox(box, [{}, {}]);
  return [first, ...splitBox(rest, panels.slice(1))];
}
var Stage = class {
  time = 0;
  clock = {};
  images = {};
  hitRegions = [];
  size = [1e3, 400];
  // a hidden lab keeps its last size
  frameRequest = 0;
  constructor(model, root, renderer) {
    Object.assign(this, { model, root, renderer });
    this.canvas = createElement("canvas", { role: "img" });
    this.metrics = {
      run: createElement("div", { className: "aco-metrics" }),
      pinned: createElement("div", { className: "aco-pinned-metrics" })
    };
    this.captions = createElement("div", { className: "aco-captions" });
    this.details = createElement("div", { className: "aco-details" });
    this.abortController = new AbortController();
    const { signal } = this.abortController;
    this.pointer = new Pointer(this, signal);
    root.classList.add("aco-view");
    root.append(this.canvas, this.metrics.run, this.metrics.pinned, this.details, this.captions);
    if (renderer.canPan) root.append(this.pointer.createZoomButtons());
    this.observe("scene", (scene) => this.scene = deserialize(scene));
    this.observe("frames", (frames) => this.setFrames(deserialize(frames)));
    this.observe("parameter_map", (map) => this.parameterMap = deserialize(map));
    this.observe("clock", (clock) => this.setClock(clock));
    this.observe("images", (images) => this.decodeImages(images));
    const redraw = () => this.requestRedraw();
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, { signal });
    this.resizeObserver = new ResizeObserver(redraw);
    this.resizeObserver.observe(this.canvas);
    this.themeObserver = new MutationObserver(redraw);
    this.themeObserver.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
    this.notebook = connectToNotebook(model, root, this.scene.output_id);
    if (this.parameterMap.axes) this.send("set", { values: {} });
  }
  /** Call `handler` with a trait's value, now and on each change, and then redraw. */
  observe(trait, handler) {
    const maxDelay = trait === "scene" ? SCREENSHOT_MAX_DELAY_MS / 4 : SCREENSHOT_MAX_DELAY_MS;
    const debounce = trait === "parameter_map" ? SCREENSHOT_MAX_DELAY_MS : SCREENSHOT_DEBOUNCE_MS;
    const handleChange = async () => {
      await handler(this.model.get(trait));
      this.requestRedraw();
      this.scheduleScreenshot(maxDelay, debounce);
    };
    this.model.on(`change:${trait}`, handleChange);
    handleChange();
  }
  close() {
    if (this.parameterMap.axes) this.send("detach");
    cancelAnimationFrame(this.frameRequest);
    clearTimeout(this.screenshotTimer);
    this.resizeObserver.disconnect();
    this.themeObserver.disconnect();
    this.abortController.abort();
    this.notebook.close();
  }
  send(kind, fields, buffers) {
    if (!this.notebook?.isDisconnected) this.model.send({ kind, ...fields }, void 0, buffers);
  }
  setFrames(frames) {
    const [previous, next] = [this.frames, frames].map((each) => each?.run?.[0]);
    this.frames = frames;
    if (previous?.viewport !== next?.viewport) this.pointer.setCamera(1, 0, 0);
    if (previous?.hint !== next?.hint) this.lastMotionTime = performance.now();
  }
  async decodeImages(images) {
    const bitmaps = {};
    for (const [role, png] of Object.entries(images)) {
      bitmaps[role] = png && await createImageBitmap(new Blob([png]));
    }
    if (images === this.model.get("images")) this.images = bitmaps;
  }
  // The clock
  requestRedraw() {
    this.frameRequest ||= requestAnimationFrame((timestamp) => {
      this.frameRequest = 0;
      const elapsedMs = Math.min(timestamp - (this.lastTimestamp ?? timestamp), 100);
      const isRunning = this.advanceClock(elapsedMs / 1e3);
      this.lastTimestamp = isRunning ? timestamp : null;
      if (isRunning || this.time !== this.drawnTime) this.lastMotionTime = timestamp;
      this.drawnTime = this.time;
      this.pausedSeconds = Math.max(0, timestamp - this.lastMotionTime) / 1e3;
      this.draw();
      if (isRunning || this.pausedSeconds < this.renderer.pauseAnimationSeconds) {
        this.requestRedraw();
      }
    });
  }
  /** Apply the kernel's clock. A step forward is animated, as is one from the end to the start. */
  setClock(clock) {
    const previous = this.clock;
    const { run } = this.scene;
    const position = Math.ceil(this.time);
    this.clock = clock;
    if (clock.sequence !== previous.sequence) {
      const isStep = clock.position === position + 1 || clock.position === 1 && position > 2;
      this.isStepping = isStep && clock.position < run?.length && previous.sequence !== void 0;
      this.time = this.isStepping ? clock.position - 1 : clock.position;
    } else if (previous.playing && !clock.playing) {
      this.sendTick();
    }
    if (clock.playing && !previous.playing && run?.finished && this.time >= run.length) {
      this.time = 0;
    }
  }
  sendTick(ended = false) {
    this.nextTickTime = Date.now() + TICK_INTERVAL_MS;
    this.send("tick", { sequence: this.clock.sequence, position: Math.ceil(this.time), ended });
  }
  /** Advance `time`, and return whether the clock is still running. */
  advanceClock(seconds) {
    const { run } = this.scene;
    const { playing, position, speed } = this.clock;
    if (!run || this.pointer.stroke || this.notebook.isDisconnected) return false;
    if (!playing && !this.isStepping) return false;
    const end = playing ? run.length : position;
    const nextTime = this.time + seconds * this.renderer.rate * speed;
    this.time = Math.max(this.time, Math.min(nextTime, end));
    const ended = this.time >= end && run.finished;
    const hasChanged = ended || Math.ceil(this.time) !== position;
    if (playing && hasChanged && Date.now() >= (this.nextTickTime ?? 0)) this.sendTick(ended);
    this.isStepping &&= this.time < end;
    return this.time < end || playing;
  }
  // Drawing
  /** What a renderer needs to draw the "run" or the "pinned" run. */
  getRenderState(role, colours) {
    const run = this.scene[role];
    const frames = this.frames[role];
    const time = Math.min(this.time, run?.length ?? 0);
    const frame = frames.findLast(({ position }) => position <= Math.ceil(time)) ?? frames[0];
    const isCurrent = role === "run";
    return {
      run,
      pinned: this.scene.pinned,
      previousCurves: this.scene.previous_curves,
      frame,
      time,
      // continuous, from 0 to run.length
      phase: clamp(time - frame.position + 1, 0, 1),
      // progress towards the frame's position
      isPlaying: this.clock.playing,
      pausedSeconds: this.pausedSeconds,
      // since `time` last changed
      colours,
      camera: this.pointer.camera,
      pointer: isCurrent ? this.pointer.position : null,
      image: this.images[role],
      parameterMap: this.parameterMap,
      // Makes a box clickable. `getMessage(x, y)` returns the arguments of `send`.
      addHitRegion: (box, getMessage) => isCurrent && this.hitRegions.push({ box, getMessage })
    };
  }
  /** Size and clear the canvas. Its unit is `scale` CSS pixels, so it grows with the text. */
  prepareContext() {
    const { canvas } = this;
    this.scale = parseFloat(getComputedStyle(canvas).fontSize) / 12 || 1;
    if (canvas.clientWidth) this.size = [canvas.clientWidth, canvas.clientHeight];
    const [width, height] = this.size.map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    const context = canvas.getContext("2d");
    context.setTransform(devicePixelRatio * this.scale, 0, 0, devicePixelRatio * this.scale, 0, 0);
    context.clearRect(0, 0, this.size[0] / this.scale, this.size[1] / this.scale);
    return context;
  }
  draw({ withDetails = true } = {}) {
    if (!this.frames.run) return;
    this.notebook.attach();
    const context = this.prepareContext();
    const [width, height] = this.size.map((length) => length / this.scale);
    const colours = makePalette(this.model.get("colours"), this.canvas);
    const isComparing = Boolean(this.scene.pinned && this.frames.pinned);
    this.root.classList.toggle("aco-comparing", isComparing);
    this.hitRegions = [];
    this.drawBoards(context, width, height, colours, isComparing);
    const { box, state, panelsLeft: x } = this.drawn;
    const y = isComparing ? 0 : METRICS_HEIGHT;
    let panels = this.getPanels(state);
    let panelsBox = { x, y, width: width - x, height: height - y };
    updateDetails(this.details, state, (...message) => this.send(...message));
    if (withDetails && this.details.firstChild) {
      panelsBox = this.layOutDetails(panelsBox, Boolean(state.frame.decision));
      const count = Math.max(1, panelsBox.width * panelsBox.height / MIN_CHART.area);
      panels = panelsBox.height < MIN_CHART.height ? [] : panels.slice(0, count);
    }
    for (const [index, tile] of layOutPanels(panelsBox, panels).entries()) {
      panels[index](context, tile, state);
    }
    this.root.style.setProperty("--board-right", `${(box.x + box.width) * this.scale}px`);
    this.root.style.setProperty("--board-bottom", `${(box.y + box.height) * this.scale}px`);
    const captions = isComparing ? { pinned: state.pinned.caption, now: state.run?.caption ?? "" } : {};
    updateList(this.captions, Object.entries(captions), createCaption);
    const metrics = this.getMetrics(state);
    this.canvas.ariaLabel = metrics.map(([value, label]) => `${label}: ${value}`).join(", ");
  }
  /** Draw the board with its metrics beside it or, when comparing, both with theirs below. */
  drawBoards(context, width, height, colours, isComparing) {
    const { renderer } = this;
    const hasExtraPanel = renderer.hasExtraPanel?.(this.getRenderState("run", colours));
    const maxFraction = hasExtraPanel || this.parameterMap.axes ? 0.4 : 0.52;
    let maxWidth = clamp(width - METRICS_WIDTH - BOARD_GAP, 0.4 * width, maxFraction * width);
    let maxHeight = height - CAPTION_HEIGHT - FOOTER_HEIGHT;
    let minColumnWidth = Math.min(0.6 * maxWidth, 270);
    if (isComparing) {
      maxWidth = 0.3 * width;
      const metricColumnCount = maxWidth < COMPARED_COLUMN_WIDTH ? 1 : 2;
      this.root.style.setProperty("--metric-columns", metricColumnCount);
      maxHeight -= COMPARED_METRICS_HEIGHT / metricColumnCount;
      minColumnWidth = Math.min(maxWidth, COMPARED_COLUMN_WIDTH);
    }
    let x = 1;
    for (const role of isComparing ? ["pinned", "run"] : ["run"]) {
      const state = this.getRenderState(role, colours);
      const aspect = renderer.getAspect(state);
      const boardWidth = Math.min(maxWidth, maxHeight * aspect);
      const box = { x, y: CAPTION_HEIGHT, width: boardWidth, height: boardWidth / aspect };
      const columnWidth = Math.max(box.width, minColumnWidth);
      this.drawCaption(context, x, columnWidth, state, isComparing && role);
      renderer.drawBoard(context, box, state);
      x += columnWidth + BOARD_GAP;
      const below = { left: box.x, top: box.y + box.height + FOOTER_HEIGHT, width: columnWidth };
      this.setBounds(
        this.metrics[role],
        isComparing ? below : { left: x, top: 0, width: width - x }
      );
      updateList(this.metrics[role], this.getMetrics(state), createMetric);
      this.drawn = { box, state, panelsLeft: x };
    }
  }
  /** The renderer's panels. A chart that the user asked for displaces an optional second one. */
  getPanels(state) {
    if (!state.run) return [];
    const panels = this.renderer.getPanels(state);
    const requested = [
      state.run.curves.branching && drawBranching,
      this.parameterMap.axes && drawParameterMap
    ].filter(Boolean);
    if (!requested.length) return panels;
    return panels.toSpliced(1, this.renderer.hasExtraPanel ? 0 : 1, ...requested);
  }
  /** Put the details at the left or the top of `box`, and return what remains of it. */
  layOutDetails(box, isShort) {
    const isBeside = !isShort && box.width >= DETAILS_WIDTH + MIN_CHART.width;
    const width = isBeside ? DETAILS_WIDTH : box.width;
    this.setBounds(this.details, { left: box.x, top: box.y, width, maxHeight: box.height });
    if (isBeside) return { ...box, x: box.x + width + 8, width: box.width - width - 8 };
    const height = this.details.offsetHeight / this.scale + 2;
    return { ...box, y: box.y + height, height: box.height - height };
  }
  /** Set an element's CSS lengths, which are given in canvas units. */
  setBounds(element, lengths) {
    for (const [name, length] of Object.entries(lengths)) {
      element.style[name] = `${length * this.scale}px`;
    }
  }
  getMetrics(state) {
    return this.renderer.getMetrics?.(state) ?? state.frame.metrics ?? [];
  }
  /** Draw the hint or, when two runs are compared, the run's `role` and first metric. */
  drawCaption(context, x, maxWidth, state, role) {
    const { frame, colours } = state;
    if (!role) {
      const hint = frame.hint ?? this.renderer.hint ?? "";
      drawText(context, hint, x, 8, colours.muted, { size: 11, maxWidth });
      return;
    }
    const title = role === "run" ? "now" : "pinned";
    const colour = role === "run" ? colours.BEST : colours.PINNED;
    const indent = drawText(context, title, x, 8, colour, { bold: true }) + 6;
    const summary = this.getMetrics(state)[0]?.join(" ") ?? "";
    drawText(context, summary, x + indent, 8, colours.foreground, { maxWidth: maxWidth - indent });
  }
  // The screenshot in a saved notebook
  /** Debounce the screenshot, up to `maxDelay`. A long debounce never postpones a pending one. */
  scheduleScreenshot(maxDelay, debounce) {
    if (this.screenshotDeadline && debounce > SCREENSHOT_DEBOUNCE_MS) return;
    clearTimeout(this.screenshotTimer);
    this.screenshotDeadline = Math.min(this.screenshotDeadline || Infinity, Date.now() + maxDelay);
    const delay = clamp(this.screenshotDeadline - Date.now(), 0, debounce);
    this.screenshotTimer = setTimeout(() => this.sendScreenshot(), delay);
  }
  async sendScreenshot() {
    this.screenshotDeadline = 0;
    if (document.body.dataset.voila) return;
    this.draw({ withDetails: false });
    if (!this.drawn) return;
    const { state, panelsLeft } = this.drawn;
    const [width, height] = this.size;
    const screenshot = new OffscreenCanvas(width, height);
    const context = screenshot.getContext("2d");
    context.fillStyle = state.colours.background;
    context.fillRect(0, 0, width, height);
    context.drawImage(this.canvas, 0, 0, width, height);
    const metrics = state.pinned ? [] : this.getMetrics(state);
    this.draw();
    const left = panelsLeft * this.scale;
    for (const [index, [value, label]] of metrics.entries()) {
      const x = left + index * (width - left) / metrics.length;
      drawText(context, value, x, 12, state.colours.foreground, { size: 18, bold: true });
      drawText(context, label, x, 32, state.colours.muted, { size: 11 });
    }
    const png = await screenshot.convertToBlob();
    this.send("screenshot", {}, [await png.arrayBuffer()]);
  }
};

// src/lab.js
var RENDERERS = { bridge: bridge_default, explore: explore_default, graph: graph_default, grid: grid_default, snake: snake_default, tsp: tsp_default };
var lab_default = {
  initialize({ model }) {
    model.on("msg:custom", (message, buffers) => handleKernelMessage(model, message, buffers));
  },
  render({ model, el }) {
    const stage = new Stage(model, el, RENDERERS[model.get("kind")]);
    el.stage = stage;
    return () => stage.close();
  }
};
export {
  lab_default as default
};
