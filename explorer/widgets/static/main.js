// Draws the parts that the kernel describes. Nothing here knows a file format.
import { BytesView } from "./bytes.js";
import { ButtonView, ChoiceView, InputView, SliderView, ToggleView, UploadView } from "./controls.js";
import { el } from "./dom.js";
import { HeatView } from "./heat.js";
import { Kernel } from "./kernel.js";
import { SplitView, StackView, TabsView } from "./layout.js";
import { MenuView } from "./menu.js";
import { BarsView, CodeView, FactsView, GridView, TextView } from "./panels.js";
import { RowsView } from "./rows.js";
import { StepperView } from "./stepper.js";
import { TreemapView } from "./treemap.js";

const VIEWS = {
  bar: StackView,
  bars: BarsView,
  button: ButtonView,
  bytes: BytesView,
  choice: ChoiceView,
  code: CodeView,
  facts: FactsView,
  grid: GridView,
  heat: HeatView,
  input: InputView,
  menu: MenuView,
  rows: RowsView,
  slider: SliderView,
  split: SplitView,
  stack: StackView,
  stepper: StepperView,
  tabs: TabsView,
  text: TextView,
  textarea: InputView,
  toggle: ToggleView,
  treemap: TreemapView,
  upload: UploadView,
};

class App {
  constructor(model) {
    const { title, root, parts } = model.get("_first_drawing");
    this.views = new Map();
    this.focusSeen = {};
    this.kernel = new Kernel(model, this.apply.bind(this), this.showStatus.bind(this));
    this.status = el("div", "status", { role: "status", hidden: true });
    this.root = el("div", "explorer", {
      role: "region",
      "aria-label": title,
      tabindex: "-1",
      onfocusin: (event) => this.suppressShortcuts(event.target, true),
      onkeydown: (event) => this.suppressShortcuts(event.target, !((event.ctrlKey || event.metaKey) && event.key === "s")),
    });
    this.apply({ parts });
    this.root.append(this.status, this.view(root).root);
    // The first drawing may be old: this can be a second view, or a reloaded page.
    this.kernel.send({ event: "hello" }, { quiet: true });
  }

  // Otherwise pressing d twice in a list deletes the cell. The notebook's shortcuts match the focused
  // element itself, so marking the root alone is not enough. Only saving is let through.
  suppressShortcuts(focused, suppressed) {
    for (const node of [focused, this.root]) node.toggleAttribute("data-lm-suppress-shortcuts", suppressed);
  }

  view(id) {
    return this.views.get(id);
  }

  apply({ parts, shown }, answered) {
    const focused = this.root.contains(document.activeElement) && [...this.views.values()].findLast((view) => view.root.contains(document.activeElement));
    const updates = new Map(answered ? [[answered, {}]] : []);
    let wantsFocus;
    for (const [id, sent] of Object.entries(parts)) {
      const view = this.view(id) ?? (sent.kind && new VIEWS[sent.kind](id, this));
      if (!view) continue;
      const changes = Object.fromEntries(Object.entries(sent).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(view.state[key])));
      if (changes.focus > (this.focusSeen[id] ?? 0)) wantsFocus = view;
      if ("focus" in changes) this.focusSeen[id] = changes.focus;
      Object.assign(view.state, changes);
      view.root ??= view.build();
      this.views.set(id, view);
      if (Object.keys(changes).length) updates.set(id, changes);
    }
    this.forgetAllBut(shown);
    for (const [id, changes] of updates) this.view(id)?.update(changes);
    if (focused && wantsFocus) wantsFocus.takeFocus();
    else if (focused && !this.root.contains(document.activeElement)) this.keepFocusNear(focused);
  }

  forgetAllBut(shown) {
    for (const [id, view] of this.views) {
      if (!shown || shown.includes(id)) continue;
      view.dispose();
      this.views.delete(id);
    }
  }

  // A redraw removed the focused element; the keyboard must not fall out of the widget.
  keepFocusNear(view) {
    if (view.control?.isConnected) return view.takeFocus();
    const near = view.root.isConnected && !view.root.hidden ? view.root : this.root;
    if (!near.hasAttribute("tabindex")) near.tabIndex = -1;
    near.focus({ preventScroll: true });
  }

  showStatus(message, fraction) {
    this.status.hidden = !message;
    // The fraction is null while unknown, and false when nothing is under way.
    const bar = fraction === false ? "" : el("progress", "", { value: fraction });
    this.status.replaceChildren(...(message ? [el("div", "", {}, bar, message)] : []));
  }

  dispose() {
    this.forgetAllBut([]);
    this.kernel.dispose();
  }
}

export default {
  render({ model, el: container }) {
    const app = new App(model);
    container.append(app.root);
    return () => app.dispose();
  },
};
