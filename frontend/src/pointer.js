// Pointer input on a stage: clicks and strokes for the kernel, and zooming and panning.

import { clamp, createElement } from "./drawing.js";

const DRAG_THRESHOLD = 4; // pixels
const SCROLL_COOLDOWN_MS = 400;
const MAX_ZOOM = 4096;

const contains = (box, x, y) =>
  x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;

export class Pointer {
  camera = { zoom: 1, x: 0, y: 0 }; // x and y are the fractions of the board left of and above it
  position = null; // in canvas units, while the pointer is over the canvas
  stroke = null; // the press in progress
  lastScrollTime = 0;

  constructor(stage, signal) {
    this.stage = stage;
    this.renderer = stage.renderer;
    const { canvas } = stage;
    canvas.onpointerdown = (event) => this.handleDown(event);
    // Only mouse events count clicks. The second of a double-click would undo the first.
    canvas.onmousedown = ({ detail }) => {
      if (this.stroke) this.stroke.isRepeat = detail > 1;
    };
    canvas.onpointermove = (event) => this.handleMove(event);
    canvas.onpointerup = () => this.handleUp();
    canvas.onpointercancel = () => this.endStroke();
    canvas.onpointerleave = () => this.setPosition(null);
    canvas.onwheel = (event) => this.handleWheel(event);
    addEventListener("scroll", () => (this.lastScrollTime = Date.now()), { capture: true, signal });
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
    // A page that is scrolling continues to scroll when the board passes under the pointer.
    if (Date.now() < this.lastScrollTime + SCROLL_COOLDOWN_MS) return;
    if (event.deltaY > 0 && this.camera.zoom === 1) return;
    event.preventDefault();
    const { box } = this.stage.drawn;
    const [x, y] = this.getCanvasPosition(event);
    const factor = Math.exp(-clamp(event.deltaY, -100, 100) / 250);
    this.zoomBy(factor, (x - box.x) / box.width, (y - box.y) / box.height);
  }

  createZoomButtons() {
    const createButton = (symbol, title, factor) =>
      createElement(
        "button",
        { title, ariaLabel: title, onclick: () => this.zoomBy(factor) },
        symbol,
      );
    return createElement(
      "div",
      { className: "aco-zoom" },
      createButton("+", "Zoom in", 2),
      createButton("−", "Zoom out", 0.5),
      createButton("□", "Show all", 0),
    );
  }
}
