import { clamp, el } from "./dom.js";
import { View } from "./view.js";

const HEAT_HINT = "Click or drag to narrow. Keys: arrows, Shift to extend, Enter.";
const HEAT_LABELS = 6;
const FAINTEST_CELL = 0.35;

export class HeatView extends View {
  build() {
    this.cells = el("canvas");
    this.lines = el("div");
    this.box = el("div", "heat-box", { hidden: true });
    const handlers = {
      onpointerdown: (event) => this.press(event),
      onpointermove: (event) => this.point(this.cellAt(event), this.dragging),
      onpointerup: () => this.dragging && this.pick(),
      onpointercancel: () => this.rest(),
      onpointerleave: () => this.dragging || this.rest(),
      onkeydown: (event) => this.key(event),
      onblur: () => this.dragging || this.rest(),
    };
    const attributes = { role: "application", tabindex: "0", "aria-label": this.state.label, ...handlers };
    this.plot = el("div", "heat-plot", attributes, this.cells, this.lines, this.box);
    this.side = el("div", "heat-side");
    this.ends = [el("span"), el("span")];
    this.readout = el("span", "heat-readout", { "aria-live": "polite" });
    return el("div", "heat", {}, this.side, this.plot, el("div", "heat-foot", {}, this.ends[0], this.readout, this.ends[1]));
  }

  cellAt({ clientX, clientY }) {
    const { left, top, width, height } = this.plot.getBoundingClientRect();
    return [((clientY - top) / height) * this.state.rows.length, ((clientX - left) / width) * this.state.columns.length];
  }

  press(event) {
    if (event.button !== 0) return;
    this.plot.setPointerCapture(event.pointerId);
    this.point(this.cellAt(event), false);
    this.dragging = true;
  }

  key(event) {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], PageUp: [0, -10], PageDown: [0, 10] }[event.key];
    if (step) this.point(this.cursor?.map((at, axis) => at + step[axis]) ?? [0, 0], event.shiftKey);
    else if (event.key === "Enter") this.pick();
    else if (event.key === "Escape") this.rest();
    else return;
    event.preventDefault();
  }

  get corners() {
    return [Math.min, Math.max].flatMap((end) => this.cursor.map((at, axis) => end(at, this.anchor[axis])));
  }

  point([row, column], extending) {
    const { counts, rows, columns, unit } = this.state;
    if (!rows.length) return;
    this.cursor = [clamp(Math.floor(row), 0, rows.length - 1), clamp(Math.floor(column), 0, columns.length - 1)];
    if (!extending || !this.anchor) this.anchor = this.cursor;
    const [top, left, bottom, right] = this.corners;
    const [down, across] = [rows, columns].map((labels) => (cells) => `${(100 * cells) / labels.length}%`);
    Object.assign(this.box.style, { top: down(top), left: across(left), height: down(bottom - top + 1), width: across(right - left + 1) });
    this.box.hidden = false;
    const total = counts.slice(top, bottom + 1).flatMap((line) => line.slice(left, right + 1)).reduce((sum, count) => sum + count);
    const range = (first, last) => (first === last ? first : `${first} to ${last}`);
    const [rowEnds, columnEnds] = this.state.ends;
    this.readout.textContent = `${range(rows[top], rowEnds[bottom])}, ${range(columns[left], columnEnds[right])}: ${total.toLocaleString("en")} ${unit}`;
  }

  pick() {
    if (this.cursor && !this.ahead) this.send("pick", ...this.corners);
    this.rest();
  }

  rest() {
    this.cursor = this.anchor = undefined;
    this.dragging = false;
    this.box.hidden = true;
    this.readout.textContent = this.state.rows.length ? HEAT_HINT : this.state.empty;
  }

  // A pixel to a cell, in a blue that suits both themes; CSS stretches it. The scale is logarithmic.
  paint() {
    const { counts, rows, columns } = this.state;
    Object.assign(this.cells, { width: columns.length, height: rows.length });
    const context = this.cells.getContext("2d");
    const most = Math.log(Math.max(2, ...counts.map((line) => Math.max(...line))));
    context.fillStyle = "#3b82f6";
    counts.forEach((line, row) =>
      line.forEach((count, column) => {
        context.globalAlpha = count && FAINTEST_CELL + ((1 - FAINTEST_CELL) * Math.log(count)) / most;
        context.fillRect(column, row, 1, 1);
      }),
    );
  }

  update() {
    const { rows, columns, breaks } = this.state;
    const placed = (className, row, ...text) => el("div", className, { style: `top: ${(100 * row) / rows.length}%` }, ...text);
    const every = Math.ceil(rows.length / HEAT_LABELS);
    this.side.style.width = `${Math.max(6, ...rows.map((label) => label.length)) + 1}ch`;
    const labelled = (row) => row % every === 0 && (every === 1 || row <= rows.length - every / 2 - 1);
    this.side.replaceChildren(...rows.flatMap((label, row) => (labelled(row) ? [placed("", row, label)] : [])));
    this.lines.replaceChildren(...breaks.map((row) => placed("heat-break", row)));
    [this.ends[0].textContent, this.ends[1].textContent] = [columns[0] ?? "", this.state.ends[1].at(-1) ?? ""];
    this.paint();
    this.rest();
  }
}
