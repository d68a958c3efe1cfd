// Pings the kernel, to detect that it is busy or unreachable, and to collect a thread's updates.

import { createElement } from "./drawing.js";

const BUSY_MESSAGE = "Waiting for the kernel. The lab will catch up when no cell is running.";
const OFFLINE_MESSAGE = "The server has stopped, or cannot be reached. Start it, then reload.";
const BUSY_DELAY_MS = 800;
const POLL_INTERVAL_MS = 250;

export const INPUT_EVENTS = ["pointerdown", "pointerup", "keydown", "change"];

/**
 * Show a notice over `root` while the kernel does not answer.
 * Returns `ping`, which resolves once the kernel has handled every message sent before it.
 */
export function watchKernel(model, lab, root, signal) {
  const kernel = model.widget_manager?.kernel;
  const notice = createElement("p", { className: "aco-waiting", role: "alert", hidden: true });
  const pending = new Map(); // each unanswered ping's resolver, by the time at which it was sent
  let lastAnswerTime = 0;

  function ping() {
    const time = Date.now() + Math.random(); // unique among the pages that share the kernel
    model.send({ kind: "ping", time });
    return new Promise((resolve) => pending.set(time, resolve));
  }

  function handlePong({ pong }) {
    if (!pending.has(pong)) return;
    lastAnswerTime = Date.now();
    for (const [time, resolve] of pending) {
      pending.delete(time);
      setTimeout(resolve); // trait updates that preceded the answer are applied asynchronously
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
