import { clamp, el } from "./dom.js";
import { View } from "./view.js";

const TREEMAP_HINT = "Click a tile to open or choose it. Keys: arrows, Enter, and Backspace to go up.";
const TILE_STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Home: -Infinity, End: Infinity };

// Fills strips along the shorter side, each for as long as another tile makes its worst tile squarer.
function squarify(amounts, width, height) {
  const scale = (width * height) / amounts.reduce((sum, amount) => sum + amount, 0);
  const areas = amounts.map((amount) => amount * scale);
  const boxes = [];
  let [left, top] = [0, 0];
  while (boxes.length < areas.length) {
    const isColumn = width - left >= height - top;
    const side = isColumn ? height - top : width - left;
    const strip = [];
    let [total, worst] = [0, Infinity];
    for (const area of areas.slice(boxes.length)) {
      const square = ((total + area) / side) ** 2;
      const ratio = Math.max(Math.max(area, ...strip) / square, square / Math.min(area, ...strip));
      if (ratio > worst) break;
      strip.push(area);
      [total, worst] = [total + area, ratio];
    }
    const depth = total / side;
    let along = 0;
    for (const area of strip) {
      boxes.push(isColumn ? [left, top + along, depth, area / depth] : [left + along, top, area / depth, depth]);
      along += area / depth;
    }
    if (isColumn) left += depth;
    else top += depth;
  }
  return boxes;
}

export class TreemapView extends View {
  build() {
    const handlers = { onkeydown: (event) => this.key(event), onpointerleave: () => this.describe(), onfocusout: () => this.describe() };
    this.plot = el("div", "treemap-plot", { role: "group", tabindex: "-1", "aria-label": this.state.label, ...handlers });
    this.readout = el("div", "treemap-readout");
    this.resizes = new ResizeObserver(() => this.place());
    this.resizes.observe(this.plot);
    return el("div", "treemap", {}, this.plot, this.readout);
  }

  dispose() {
    this.resizes.disconnect();
  }

  key(event) {
    const tiles = [...this.plot.children];
    if (event.key in TILE_STEPS) tiles[clamp(tiles.indexOf(event.target) + TILE_STEPS[event.key], 0, tiles.length - 1)]?.focus();
    else if (event.key === "Backspace") this.send("leave");
    else if (event.key === "Enter") event.target.click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  describe(tile) {
    this.readout.textContent = tile ? `${tile.detail}: ${tile.text}` : this.state.tiles.length ? TREEMAP_HINT : this.state.empty;
  }

  place() {
    const { clientWidth: width, clientHeight: height } = this.plot;
    if (!width || !height) return;
    squarify(this.state.tiles.map((tile) => tile.amount), width, height).forEach((box, at) => {
      const node = this.plot.children[at];
      ["left", "top", "width", "height"].forEach((edge, axis) => (node.style[edge] = `${box[axis]}px`));
      node.classList.toggle("lx-tile-bare", box[2] < 34 || box[3] < 20);
      node.classList.toggle("lx-tile-low", box[3] < 36);
      node.style.setProperty("--lx-name-lines", clamp(Math.floor((box[3] - 22) / 14), 1, 4));
    });
  }

  update() {
    const { tiles } = this.state;
    const hadFocus = this.plot.contains(document.activeElement);
    const current = Math.max(0, tiles.findIndex((tile) => tile.chosen));
    const nodes = tiles.map((tile, at) => {
      const attributes = {
        type: "button",
        tabindex: at === current ? "0" : "-1",
        "aria-label": `${tile.text}, ${tile.detail}`,
        "aria-current": tile.chosen,
        onclick: () => this.activate(tile),
        onfocus: () => this.describe(tile),
        onpointerenter: () => this.describe(tile),
      };
      return el("button", `tile ${tile.style}`, attributes, el("div", "strong", {}, tile.text), el("div", "", {}, tile.detail));
    });
    // The keyboard must not leave the explorer while its tile is replaced.
    if (hadFocus) this.plot.focus({ preventScroll: true });
    this.plot.replaceChildren(...nodes);
    this.place();
    this.describe();
    if (hadFocus) nodes[current]?.focus({ preventScroll: true });
  }
}
