import { clamp, el, plain } from "./dom.js";
import { WindowView } from "./window.js";

export class BytesView extends WindowView {
  draw(lines) {
    this.body.replaceChildren(...lines.map((line, at) => this.row(line, (this.top + at) * this.state.perLine)));
  }

  row(line, first) {
    const { perLine, lit, clickable } = this.state;
    const bytes = el("div", clickable ? "hex clickable" : "hex", { role: "gridcell", style: `width: ${3 * perLine}ch` });
    for (let at = 0; 2 * at < line.hex.length; at++) {
      const offset = first + at;
      const [start, , style, label] = line.spans.findLast(([from, to]) => from <= at && at < to) ?? [];
      const isLit = lit && lit[0] <= offset && offset < lit[1];
      const marks = [style, start === at && "begins", isLit && "lit", offset === this.cursor && "cursor"];
      const attributes = { title: label, "aria-current": isLit, onclick: () => this.choose(offset) };
      bytes.append(el("span", marks.filter(Boolean).join(" "), attributes, line.hex.slice(2 * at, 2 * at + 2)));
    }
    const beside = el("div", "beside", { role: "gridcell", title: line.beside.map((piece) => plain([piece])).join(", ") });
    beside.append(...this.rich(line.beside));
    return el("div", "line", { role: "row" }, el("div", "muted", { role: "rowheader" }, line.address), bytes, beside);
  }

  choose(offset) {
    this.cursor = offset;
    if (this.state.clickable) this.send("click", offset);
  }

  key(event) {
    const { perLine, count, lit } = this.state;
    const cursor = this.cursor ?? lit?.[0] ?? this.top * perLine;
    const line = this.lineAfter(event.key, Math.floor(cursor / perLine));
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Enter") this.choose(cursor);
    else if (line !== undefined) this.cursor = line * perLine + (cursor % perLine);
    else if (step && count) this.cursor = clamp(cursor + step, 0, count * perLine - 1);
    else return false;
    this.moveTop(this.topShowing(Math.floor(this.cursor / perLine)));
    this.placeScrollbar();
    this.redraw();
    return true;
  }
}
