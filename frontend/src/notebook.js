// Integration with the page: keyboard shortcuts, the clipboard, downloads and the kernel's state.

import { createElement } from "./drawing.js";
import { watchKernel } from "./kernel.js";
import { connectWorkStore } from "./work.js";

const DISCONNECTED_MESSAGE = "The kernel has stopped, and so has this lab.";
const TERMINAL_STATUSES = ["restarting", "autorestarting", "dead"];

/** Copy text to the clipboard, or download a file. */
export async function handleKernelMessage(model, message, buffers) {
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
    setTimeout(() => URL.revokeObjectURL(href), 10000);
  }
}

/** Stop JupyterLab from treating a key in a control as a command, which might delete the cell. */
function handleKeyDown(event) {
  const runsCell = event.shiftKey && event.key === "Enter";
  if (event.key === "Escape") {
    event.target.blur();
    event.currentTarget.closest(".jp-Cell")?.focus({ preventScroll: true });
  } else if (!(event.ctrlKey || event.metaKey || runsCell)) {
    event.stopPropagation();
  }
}

/** Apply an update to the saved output. After a reload, JupyterLab has lost its display id. */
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

/** Scroll to a notebook's first lab if Run All has left the last cell active. */
function scrollToFirstLab(lab) {
  const notebook = lab.closest(".jp-Notebook");
  const lastCell = [...(notebook?.querySelectorAll(".jp-Cell") ?? [])].at(-1);
  const isFirst = notebook?.querySelector(".aco-lab") === lab;
  if (isFirst && lastCell.matches(".jp-mod-active") && !lastCell.contains(lab)) {
    lab.scrollIntoView();
  }
}

/** Hide the lab's saved output while its kernel runs. Afterwards show it, with an explanation. */
export function connectToNotebook(model, root, outputId) {
  const { kernel, context } = model.widget_manager ?? {};
  const selector = `.aco-kept.${outputId}`;
  const hidingStyle = root.appendChild(createElement("style", {}, `${selector} { display: none }`));
  const handleIopub = (_, { content }) =>
    updateSavedOutput(context?.model?.cells, outputId, content);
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
    },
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
