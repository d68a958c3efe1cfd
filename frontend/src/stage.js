// The canvas that every lab draws on: its layout, playback clock and screenshots.

import { drawBranching } from "./chart.js";
import { createCaption, createMetric, updateDetails, updateList } from "./details.js";
import { clamp, createElement, drawText, makePalette } from "./drawing.js";
import { connectToNotebook } from "./notebook.js";
import { drawParameterMap } from "./parameter-map.js";
import { Pointer } from "./pointer.js";

const ARRAY_TYPES = { uint8: Uint8Array, int32: Int32Array, float32: Float32Array };
const TICK_INTERVAL_MS = 50; // the minimum time between reports of the playback position
const SCREENSHOT_DEBOUNCE_MS = 250;
const SCREENSHOT_MAX_DELAY_MS = 3000;
const BOARD_GAP = 18;
const CAPTION_HEIGHT = 20;
const FOOTER_HEIGHT = 20;
const METRICS_HEIGHT = 46;
const METRICS_WIDTH = 340;
const COMPARED_COLUMN_WIDTH = 250; // from this width, a board's metrics fit in two columns
const COMPARED_METRICS_HEIGHT = 58; // in one column
const DETAILS_WIDTH = 330;
const MIN_CHART = { width: 150, height: 95, area: 30000 }; // beside or under the details

/** The inverse of the kernel's `serialize`. */
function deserialize(value) {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(deserialize);
  if (value.dtype in ARRAY_TYPES) {
    const { buffer, byteOffset, byteLength } = value.buffer;
    return new ARRAY_TYPES[value.dtype](buffer.slice(byteOffset, byteOffset + byteLength));
  }
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, deserialize(item)]));
}

/** Split a box along its longer side, in proportion to each panel's `weight` (by default 1). */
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

/** A box for each panel. Of three or more in a small box, the first takes half of it. */
function layOutPanels(box, panels) {
  if (panels.length <= 2 || box.width > 170 * panels.length) return splitBox(box, panels);
  const [first, rest] = splitBox(box, [{}, {}]);
  return [first, ...splitBox(rest, panels.slice(1))];
}

export class Stage {
  time = 0;
  clock = {};
  images = {};
  hitRegions = [];
  size = [1000, 400]; // a hidden lab keeps its last size
  frameRequest = 0;

  constructor(model, root, renderer) {
    Object.assign(this, { model, root, renderer });
    this.canvas = createElement("canvas", { role: "img" });
    this.metrics = {
      run: createElement("div", { className: "aco-metrics" }),
      pinned: createElement("div", { className: "aco-pinned-metrics" }),
    };
    this.captions = createElement("div", { className: "aco-captions" });
    this.details = createElement("div", { className: "aco-details" });
    this.abortController = new AbortController();
    const { signal } = this.abortController;
    this.pointer = new Pointer(this, signal);
    root.classList.add("aco-view");
    root.append(this.canvas, this.metrics.run, this.metrics.pinned, this.details, this.captions);
    if (renderer.canPan) root.append(this.pointer.createZoomButtons());

    this.observe("scene", (scene) => (this.scene = deserialize(scene)));
    this.observe("frames", (frames) => this.setFrames(deserialize(frames)));
    this.observe("parameter_map", (map) => (this.parameterMap = deserialize(map)));
    this.observe("clock", (clock) => this.setClock(clock));
    this.observe("images", (images) => this.decodeImages(images));

    const redraw = () => this.requestRedraw();
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, { signal });
    this.resizeObserver = new ResizeObserver(redraw);
    this.resizeObserver.observe(this.canvas);
    this.themeObserver = new MutationObserver(redraw);
    this.themeObserver.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
    this.notebook = connectToNotebook(model, root, this.scene.output_id);
    if (this.parameterMap.axes) this.send("set", { values: {} }); // resumes it after "detach"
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
    if (!this.notebook?.isDisconnected) this.model.send({ kind, ...fields }, undefined, buffers);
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
      bitmaps[role] = png && (await createImageBitmap(new Blob([png])));
    }
    if (images === this.model.get("images")) this.images = bitmaps;
  }

  // The clock

  requestRedraw() {
    this.frameRequest ||= requestAnimationFrame((timestamp) => {
      this.frameRequest = 0;
      const elapsedMs = Math.min(timestamp - (this.lastTimestamp ?? timestamp), 100);
      const isRunning = this.advanceClock(elapsedMs / 1000);
      this.lastTimestamp = isRunning ? timestamp : null;
      if (isRunning || this.time !== this.drawnTime) this.lastMotionTime = timestamp;
      this.drawnTime = this.time;
      this.pausedSeconds = Math.max(0, timestamp - this.lastMotionTime) / 1000;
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
      const isStep = clock.position === position + 1 || (clock.position === 1 && position > 2);
      this.isStepping = isStep && clock.position < run?.length && previous.sequence !== undefined;
      this.time = this.isStepping ? clock.position - 1 : clock.position;
    } else if (previous.playing && !clock.playing) {
      this.sendTick(); // `time` stays fractional, and the kernel moves to the next whole position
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
      time, // continuous, from 0 to run.length
      phase: clamp(time - frame.position + 1, 0, 1), // progress towards the frame's position
      isPlaying: this.clock.playing,
      pausedSeconds: this.pausedSeconds, // since `time` last changed
      colours,
      camera: this.pointer.camera,
      pointer: isCurrent ? this.pointer.position : null,
      image: this.images[role],
      parameterMap: this.parameterMap,
      // Makes a box clickable. `getMessage(x, y)` returns the arguments of `send`.
      addHitRegion: (box, getMessage) => isCurrent && this.hitRegions.push({ box, getMessage }),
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
      const count = Math.max(1, (panelsBox.width * panelsBox.height) / MIN_CHART.area);
      panels = panelsBox.height < MIN_CHART.height ? [] : panels.slice(0, count);
    }
    for (const [index, tile] of layOutPanels(panelsBox, panels).entries()) {
      panels[index](context, tile, state);
    }
    this.root.style.setProperty("--board-right", `${(box.x + box.width) * this.scale}px`);
    this.root.style.setProperty("--board-bottom", `${(box.y + box.height) * this.scale}px`);
    const captions = isComparing
      ? { pinned: state.pinned.caption, now: state.run?.caption ?? "" }
      : {};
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
        isComparing ? below : { left: x, top: 0, width: width - x },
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
      this.parameterMap.axes && drawParameterMap,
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
    this.draw({ withDetails: false }); // they are HTML, so the charts take their space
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
      const x = left + (index * (width - left)) / metrics.length;
      drawText(context, value, x, 12, state.colours.foreground, { size: 18, bold: true });
      drawText(context, label, x, 32, state.colours.muted, { size: 11 });
    }
    const png = await screenshot.convertToBlob();
    this.send("screenshot", {}, [await png.arrayBuffer()]);
  }
}
