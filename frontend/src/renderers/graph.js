// The graph lab's board: the tour lab's, over every edge of the graph, with the nest and the food.

import { drawConvergence } from "../chart.js";
import { drawDisc } from "../drawing.js";
import tsp, { drawPheromone, findCityAt, makeCityLocator } from "./tsp.js";

const ENDPOINT_RADIUS = 9; // pixels
const TRAIL_WIDTH = 6; // the tour lab's shrinks as nodes are added, but a path covers few of them

function drawBoard(context, box, state) {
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
  tsp.drawBoard(context, box, state);
  state.addHitRegion(box, (x, y) => {
    const node = findCityAt(box, state, x, y);
    if (node === null) return null;
    return ["inspect", { location: node === frame.inspector?.location ? null : node }];
  });
}

export default {
  ...tsp,
  rate: 1,
  hint: "Click a node: an ant's view. Drag: pan. Wheel: zoom.",
  drawBoard,
  getPanels: () => [drawConvergence],
  canPan: () => true,
};
