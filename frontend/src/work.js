// Stores a lab's work in its cell's metadata, and offers the work of the cell's earlier labs.
// An entry is { id, slot, time, settings, worlds }; aco/labs/work.py defines the last two.

import { createElement } from "./drawing.js";
import { INPUT_EVENTS } from "./kernel.js";

const METADATA_KEY = "aco_labs";
const WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json";
const RESAVE_DELAY_MS = 500;
const TIME_FORMAT = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };

const getLabId = (canvas) => canvas.get("scene")?.output_id;

const listCanvases = (widget) =>
  getLabId(widget) ? [widget] : (widget.get("children") ?? []).flatMap(listCanvases);

/** Find the first cell that displays a lab. `slot` distinguishes the labs of one cell. */
async function locateLab(manager, id) {
  for (const cell of [...manager.context.model.cells]) {
    const modelIds = Array.from(
      { length: cell.outputs?.length ?? 0 },
      (_, index) => cell.outputs.get(index).data[WIDGET_MIME_TYPE]?.model_id,
    );
    // A saved output may refer to a model that no longer exists.
    const ids = modelIds.filter((modelId) => modelId && manager.has_model?.(modelId) !== false);
    const results = await Promise.allSettled(ids.map((modelId) => manager.get_model(modelId)));
    const canvases = results.flatMap(({ value }) => (value ? listCanvases(value) : []));
    const canvas = canvases.find((other) => getLabId(other) === id);
    if (canvas) {
      const kind = canvas.get("kind");
      const index = canvases.filter((other) => other.get("kind") === kind).indexOf(canvas);
      return { cellId: cell.id, slot: `${kind} ${index}`, canvas };
    }
  }
}

function createOffer(entry, actions) {
  const time = new Date(entry.time).toLocaleString(undefined, TIME_FORMAT);
  const { summary } = entry.settings;
  const createButton = ([label, onclick]) =>
    createElement("button", { className: "jupyter-button", onclick }, label);
  return createElement(
    "div",
    {},
    createElement("b", {}, `${actions.Restore ? "Your work" : "Discarded work"} of ${time}`),
    createElement("span", { title: summary }, summary),
    ...Object.entries(actions).map(createButton),
  );
}

/** Save again if input from before a save, such as a stroke, changes the work during or after it. */
function watchSaves(context, canvas, ping, signal) {
  let hasChanged = false;
  let eventCount = 0;
  async function handleSaveState(_, state) {
    const eventIndex = ++eventCount;
    if (state === "started") hasChanged = false;
    if (state !== "completed") return;
    // JupyterLab reports a conflict if two saves overlap, so give way to a repeated Ctrl+S.
    await Promise.all([ping(), new Promise((resolve) => setTimeout(resolve, RESAVE_DELAY_MS))]);
    if (hasChanged && eventIndex === eventCount) context.save();
  }
  canvas.on("change:saved_settings change:saved_worlds", () => (hasChanged = true));
  context.saveState.connect(handleSaveState);
  signal.addEventListener("abort", () => context.saveState.disconnect(handleSaveState));
}

/** Connect a lab to its cell's metadata. Only JupyterLab and Notebook 7 give access to that. */
export async function connectWorkStore(model, lab, ping, signal) {
  const context = model.widget_manager?.context;
  const id = getLabId(model);
  const location = context?.model?.cells && (await locateLab(model.widget_manager, id));
  if (!location) return;
  const { cellId, slot, canvas } = location;
  const offers = createElement("section", { className: "aco-offers", ariaLabel: "Earlier work" });
  const discarded = new Map(); // by id, until the lab is closed

  // Moving a cell replaces its model, so the cell is looked up each time.
  const findCell = () => [...context.model.cells].find((cell) => cell.id === cellId);
  const readEntries = () => findCell()?.getMetadata(METADATA_KEY) ?? [];

  /** Replace the entry with `entryId`, or remove it if `entry` is undefined. */
  function writeEntry(entryId, entry) {
    const entries = readEntries().filter((other) => other.id !== entryId);
    if (entry) entries.push(entry);
    if (entries.length) findCell()?.setMetadata(METADATA_KEY, entries);
    else findCell()?.deleteMetadata(METADATA_KEY);
  }

  function storeWork() {
    const settings = canvas.get("saved_settings");
    const worlds = canvas.get("saved_worlds");
    const entry = { id, slot, time: new Date().toISOString(), settings, worlds };
    writeEntry(id, settings.summary ? entry : undefined);
  }

  function getActions(entry) {
    const setDiscarded = (isDiscarded) => {
      if (isDiscarded) discarded.set(entry.id, entry);
      else discarded.delete(entry.id);
      writeEntry(entry.id, isDiscarded ? undefined : entry);
    };
    if (discarded.has(entry.id)) return { "Keep it": () => setDiscarded(false) };
    return {
      Restore: () => model.send({ kind: "restore", ...entry }),
      Discard: () => setDiscarded(true),
    };
  }

  function showOffers() {
    const stored = readEntries().filter((entry) => entry.slot === slot && entry.id !== id);
    const entries = [...stored, ...discarded.values()].sort((a, b) => b.time.localeCompare(a.time));
    offers.replaceChildren(...entries.map((entry) => createOffer(entry, getActions(entry))));
  }

  // Changes that only code makes are repeatable, so storing starts with the user's first input.
  // It uses the canvas's own model, which outlives this view if the cell is run during an edit.
  const inputController = new AbortController();
  function startStoring() {
    inputController.abort();
    canvas.on("change:saved_settings change:saved_worlds", storeWork);
    watchSaves(context, canvas, ping, signal);
  }
  for (const type of INPUT_EVENTS) {
    lab.addEventListener(type, startStoring, { capture: true, signal: inputController.signal });
  }
  // Restored work is now in this lab's own entry.
  model.on("msg:custom", ({ restored }) => restored && setTimeout(() => writeEntry(restored)));
  const { metadataChanged } = findCell();
  metadataChanged.connect(showOffers);
  signal.addEventListener("abort", () => metadataChanged.disconnect(showOffers));
  showOffers();
  lab.prepend(offers);
}
