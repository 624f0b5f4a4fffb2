// Tables and trees.
import { drawArrows, MARGIN_WIDTH } from "./arrows.js";
import { copy, el, plain } from "./dom.js";
import { WindowView } from "./window.js";

// In characters: a wider column gives up room, down to this, before the table scrolls sideways.
const NARROWEST_SQUEEZED = 20;
const WIDEST_COLUMN = 110;
// In levels: the first few indent by two characters and the rest by one, up to the deepest.
const WIDE_LEVELS = 6;
const DEEPEST_INDENT = 24;
// Far down a tree, the levels that no row in view has are left out, this many at a time.
const SKIPPED_LEVELS = 8;

const indentOf = (depth) => Math.min(depth, DEEPEST_INDENT) + Math.min(depth, WIDE_LEVELS);

export class RowsView extends WindowView {
  build() {
    const root = super.build();
    this.header = el("div", "row header", { role: "row" });
    this.sheet.prepend(this.header);
    this.domId = `lx-${this.app.kernel.view}-${this.id}`;
    if (this.state.tree) root.setAttribute("role", "treegrid");
    return root;
  }

  update(changes) {
    if (!this.ahead) this.selected = this.state.selected;
    if ("contents" in changes || this.widths.length !== this.state.columns.length) {
      this.widths = this.state.columns.map((column) => column.name.length + 1);
    }
    if ("columns" in changes) this.drawHeader();
    this.fitColumns();
    super.update();
  }

  drawHeader() {
    const focused = [...this.header.children].findIndex((cell) => cell.contains(document.activeElement));
    const cell = (column, at) => {
      const attributes = { role: "columnheader", "aria-sort": column.sort, title: column.title };
      const sorter = el("button", "sorter", { tabindex: at ? "-1" : "0", onclick: () => this.send("sort", at) }, column.name);
      return el("div", column.right ? "cell right" : "cell", attributes, sorter);
    };
    this.header.replaceChildren(...this.state.columns.map(cell));
    this.header.hidden = !this.state.columns.length;
    this.header.children[focused]?.querySelector("button")?.focus({ preventScroll: true });
  }

  // Columns only grow while the rows stay the same, so that scrolling does not make them jitter.
  fitColumns() {
    const { lines, tree, arrows } = this.state;
    for (const { cells, depth } of lines) {
      cells.forEach((content, at) => {
        const indent = tree && at === 0 ? indentOf(depth) + 2 : 0;
        const padding = content.filter((piece) => /badge|swatch/.test(piece.style)).length * 2;
        this.widths[at] = Math.min(WIDEST_COLUMN, Math.max(this.widths[at], plain(content).length + indent + padding));
      });
    }
    const narrowest = this.state.columns.map((column) => Math.max(column.name.length, column.least ?? NARROWEST_SQUEEZED));
    const least = this.widths.map((width, at) => (tree && at === 0 ? width : Math.min(width, narrowest[at])));
    const size = (characters) => `calc(${characters}ch + 13px)`;
    const margin = arrows ? MARGIN_WIDTH : 0;
    const style = this.sheet.style;
    style.setProperty("--lx-columns", this.widths.map((width, at) => `minmax(${size(least[at])}, ${size(width)})`).join(" "));
    style.setProperty("--lx-margin", `${margin}px`);
    style.minWidth = `calc(${least.reduce((sum, width) => sum + width, 0)}ch + ${least.length * 13 + margin}px)`;
  }

  draw(lines) {
    const shallowest = Math.min(...lines.map((line) => line.depth ?? 0));
    this.skipped = Math.max(0, Math.floor(shallowest / SKIPPED_LEVELS) - 1) * SKIPPED_LEVELS;
    // Rows that have not changed are kept, and with them a text selection or a double click under way.
    const drawn = JSON.stringify([this.top, lines, this.state.columns]);
    if (drawn !== this.drawn) this.body.replaceChildren(...lines.map((line, at) => this.row(line, this.top + at)));
    this.drawn = drawn;
    this.body.querySelector("svg")?.remove();
    [...this.body.children].forEach((row, at) => row.setAttribute("aria-selected", this.top + at === this.selected));
    if (this.selected === null) this.root.removeAttribute("aria-activedescendant");
    else this.root.setAttribute("aria-activedescendant", `${this.domId}-${this.selected}`);
    if (this.state.arrows) this.body.append(drawArrows(this.state.arrows, this.top, this.state.height, this.selected));
  }

  row(line, position) {
    const cells = line.cells.map((content, at) => this.cell(content, at, position));
    if (this.state.tree) cells[0].prepend(this.expander(line, position));
    const attributes = {
      id: `${this.domId}-${position}`,
      role: "row",
      "aria-rowindex": position + 1,
      "aria-level": this.state.tree && line.depth + 1,
      "aria-expanded": line.open?.toString(),
      onclick: () => this.select(position),
      ondblclick: (event) => "open" in line && !event.target.closest(".lx-expander") && this.send("toggle", position),
    };
    return el("div", `row ${line.mark ?? ""}`, attributes, ...cells);
  }

  cell(content, at, position) {
    const column = this.state.columns[at];
    const text = plain(content);
    const attributes = { role: "gridcell", title: text.length > NARROWEST_SQUEEZED && text };
    const words = this.rich(content, { tabbable: false });
    // A tree's indent and expander must stay on the left.
    const cell = column.keepsEnd && !(this.state.tree && at === 0)
      ? el("div", "cell keeps-end", attributes, el("bdi", "words", { dir: "ltr" }, ...words))
      : el("div", column.right ? "cell right" : "cell", attributes, ...words);
    if (column.narrows && text) {
      cell.append(this.control("narrow", `Show only rows with this ${column.name}`, () => this.send("narrow", position, at)));
    }
    return cell;
  }

  expander(line, position) {
    const toggle = () => this.send("toggle", position);
    const node = "open" in line ? this.control("expander", line.open ? "Collapse" : "Expand", toggle) : el("span", "expander");
    node.style.marginLeft = `${indentOf(line.depth - this.skipped)}ch`;
    return node;
  }

  // For the mouse only; the keyboard has the arrow keys and the filter's menus.
  control(style, title, act) {
    const onclick = (event) => {
      event.stopPropagation();
      act();
    };
    return el("span", style, { title, "aria-hidden": "true", onclick });
  }

  select(position) {
    this.selected = position;
    this.top = this.topShowing(position);
    this.sendLatest("select", position, this.top);
    this.placeScrollbar();
    this.redraw();
  }

  key(event) {
    if (this.header.contains(event.target)) return this.headerKey(event);
    if (event.altKey) return false;
    const line = this.state.lines[this.selected === null ? -1 : this.selected - this.state.start];
    const next = this.lineAfter(event.key, this.selected ?? this.top - 1);
    const move = this.state.tree && { ArrowRight: "inward", ArrowLeft: "outward" }[event.key];
    const link = line?.cells.flat().find((piece) => piece.action);
    if (next !== undefined) this.select(next);
    else if (move) this.send(move);
    else if (event.key === "Enter" && link) this.activate(link);
    else if (["Enter", " "].includes(event.key) && line && "open" in line) this.send("toggle", this.selected);
    else if (event.key === "c" && (event.ctrlKey || event.metaKey) && line && getSelection().isCollapsed) {
      copy(line.cells.map(plain).join("\t"));
    } else return false;
    return true;
  }

  headerKey(event) {
    const sorters = [...this.header.querySelectorAll("button")];
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    sorters[sorters.indexOf(event.target) + step]?.focus();
    return Boolean(step);
  }
}
