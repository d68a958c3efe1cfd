// The anywidget module. The kernel's `kind` selects a renderer, an object with:
//   rate                              positions played in a second at 1×
//   pauseAnimationSeconds             optional: how long it goes on drawing after a pause
//   hint                              optional: the caption, if the frame has none
//   getAspect(state)                  the board's width divided by its height
//   drawBoard(context, box, state)    draws the board
//   getPanels(state)                  functions like `drawBoard`, for the charts beside it
//   getMetrics(state)                 optional: [value, label] pairs; by default the frame's
//   hasExtraPanel(state)              optional: whether the board must leave more width
//   locate(box, state, x, y)          optional: a pixel as the point that is sent to the kernel
//   getCursor(point, state)           optional: the CSS cursor over that point
//   canPan(point, state)              optional: whether a drag from there pans; enables zooming
// `Stage.getRenderState` describes `state`, and aco/labs/messages.py its scenes and frames.

import { handleKernelMessage } from "./notebook.js";
import bridge from "./renderers/bridge.js";
import explore from "./renderers/explore.js";
import graph from "./renderers/graph.js";
import grid from "./renderers/grid.js";
import snake from "./renderers/snake.js";
import tsp from "./renderers/tsp.js";
import { Stage } from "./stage.js";

const RENDERERS = { bridge, explore, graph, grid, snake, tsp };

export default {
  initialize({ model }) {
    model.on("msg:custom", (message, buffers) => handleKernelMessage(model, message, buffers));
  },
  render({ model, el }) {
    const stage = new Stage(model, el, RENDERERS[model.get("kind")]);
    el.stage = stage; // for browser tests
    return () => stage.close();
  },
};
