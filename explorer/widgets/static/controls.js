import { el } from "./dom.js";
import { View } from "./view.js";

const TYPING_PAUSE_MS = 200;
const LONGEST_MESSAGE = 1_000_000;

export class ButtonView extends View {
  build() {
    return el("button", "button", { onclick: () => this.state.enabled && this.send("click") });
  }

  update() {
    this.root.textContent = this.state.label;
    this.root.title = this.state.title;
    // A truly disabled button would drop the keyboard focus.
    this.root.setAttribute("aria-disabled", !this.state.enabled);
  }
}

export class UploadView extends View {
  build() {
    const picker = el("input", "", { type: "file", hidden: true, "aria-label": "File to upload" });
    picker.addEventListener("change", async () => {
      if (picker.files.length) await this.upload(picker.files[0], picker.files[0].name);
      picker.value = "";
    });
    return el("span", "", {}, el("button", "button", { onclick: () => picker.click() }, this.state.label), picker);
  }
}

class FieldView extends View {
  labelled(className, control) {
    this.control = control;
    control.setAttribute("aria-label", this.state.label);
    this.caption = el("span", "caption");
    return el("label", `field ${className}`, {}, this.caption, control);
  }

  takeFocus() {
    this.control.focus();
  }

  update() {
    this.caption.textContent = this.state.label;
    if (!this.ahead) this.show(this.state.value);
  }

  show(value) {
    this.control.value = value;
  }
}

export class ToggleView extends FieldView {
  build() {
    const onchange = () => this.send("change", this.control.checked);
    return this.labelled("toggle", el("input", "", { type: "checkbox", onchange }));
  }

  show(value) {
    this.control.checked = value;
  }
}

export class SliderView extends FieldView {
  build() {
    const oninput = () => this.sendLatest("change", this.control.valueAsNumber);
    return this.labelled("grow", el("input", "range", { type: "range", min: "0", oninput }));
  }

  update() {
    this.control.max = this.state.last;
    super.update();
  }
}

export class ChoiceView extends FieldView {
  build() {
    const onchange = () => this.sendLatest("choose", this.control.selectedIndex);
    return this.labelled("", el("select", "select", { onchange }));
  }

  update(changes) {
    if ("options" in changes) this.control.replaceChildren(...changes.options.map((text) => el("option", "", {}, text)));
    super.update();
  }

  show(position) {
    this.control.selectedIndex = position;
  }
}

export class InputView extends FieldView {
  build() {
    const multiline = this.state.kind === "textarea";
    const control = el(multiline ? "textarea" : "input", "entry", {
      rows: this.state.lines,
      wrap: "off",
      spellcheck: "false",
      autocomplete: "off",
      oninput: () => {
        clearTimeout(this.pause);
        this.pause = setTimeout(() => this.report(this.state.live), TYPING_PAUSE_MS);
      },
      onblur: () => {
        if (this.pause) this.report(this.state.live);
        if (this.isUnentered) this.send("leave");
        this.isUnentered = false;
        this.showEnd();
      },
      // JupyterLab cancels every line break that is typed inside a cell, if it gets to see it.
      onbeforeinput: (event) => multiline && event.inputType === "insertLineBreak" && event.stopImmediatePropagation(),
      // Inside a notebook, Enter raises no change event.
      onkeydown: (event) => event.key === "Enter" && !multiline && this.report(true),
    });
    this.resizes = new ResizeObserver(() => document.activeElement !== control && this.showEnd());
    this.resizes.observe(control);
    this.error = el("div", "mistake", { role: "alert" });
    const size = multiline ? "area" : this.state.width ? "" : "grow";
    if (this.state.width) control.style.width = `calc(${this.state.width}ch + 14px)`;
    return el("div", `input ${size}`, {}, this.labelled("", control), this.error);
  }

  get ahead() {
    return Boolean(this.pause || this.uploading) || super.ahead;
  }

  report(entered) {
    clearTimeout(this.pause);
    this.pause = undefined;
    this.isUnentered = !entered;
    const text = this.control.value;
    if (text.length <= LONGEST_MESSAGE) return this.sendLatest(entered ? "change" : "edit", text);
    const upload = (this.uploading ?? Promise.resolve()).then(() => this.upload(new Blob([text]), "the text"));
    this.uploading = upload;
    return upload.then(() => this.uploading === upload && (this.uploading = undefined));
  }

  show(value) {
    if (value === null || value === this.control.value) return;
    this.control.value = value;
    this.showEnd();
  }

  // The end of a long path says more than its start.
  showEnd() {
    if (this.state.kind === "input") requestAnimationFrame(() => (this.control.scrollLeft = this.control.scrollWidth));
  }

  update() {
    super.update();
    this.control.placeholder = this.state.placeholder;
    const error = JSON.stringify(this.state.error);
    if (error !== this.errorDrawn) this.error.replaceChildren(...this.rich(this.state.error.filter(Boolean)));
    this.errorDrawn = error;
    this.control.setAttribute("aria-invalid", Boolean(this.error.textContent));
  }

  dispose() {
    clearTimeout(this.pause);
    this.resizes.disconnect();
  }
}
