// Arrows between rows, in the margin.
import { LINE_HEIGHT } from "./window.js";

const LANES = 6;
const LANE_WIDTH = 6;
export const MARGIN_WIDTH = LANES * LANE_WIDTH + 12;

function svg(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Short arrows take the inner lanes, so that nested jumps do not cross. Backward ones are dashed.
export function drawArrows(arrows, top, height, selected) {
  const inView = (row) => row >= top && row < top + height;
  const y = (row) => (Math.max(top - 1, Math.min(row, top + height)) - top + 0.5) * LINE_HEIGHT;
  const picture = svg("svg", { class: "lx-arrows", width: MARGIN_WIDTH, height: height * LINE_HEIGHT, "aria-hidden": true });
  const shown = arrows.filter((ends) => ends.some(inView)).sort((a, b) => Math.abs(a[0] - a[1]) - Math.abs(b[0] - b[1]));
  const lanes = Array.from({ length: LANES }, () => []);
  const edge = MARGIN_WIDTH - 2;
  for (const [from, to] of shown) {
    const [low, high] = [Math.min(from, to), Math.max(from, to)];
    const free = lanes.findIndex((taken) => taken.every(([a, b, target]) => target === to || b < low || a > high));
    const lane = free < 0 ? LANES - 1 : free;
    lanes[lane].push([low, high, to]);
    const x = edge - 8 - lane * LANE_WIDTH;
    const style = from === selected || to === selected ? "lx-chosen" : "";
    const line = `M${edge} ${y(from) + 3}H${x}V${y(to) - 1}H${edge - 4}`;
    picture.append(svg("path", { d: line, class: `${style} ${to <= from ? "lx-backward" : ""}` }));
    picture.append(svg("path", { d: `M${edge} ${y(to) - 1}l-5 -3v6z`, class: `${style} lx-tip` }));
  }
  return picture;
}
