import { clamp, classes, el } from "./dom.js";
import { View } from "./view.js";

const PLAY_INTERVAL_MS = 700;

export class StepperView extends View {
  build() {
    const button = (label, target) => el("button", "button", { onclick: () => this.jump(target()) }, label);
    this.player = el("button", "button play", { onclick: () => (this.timer ? this.pause() : this.play()) }, "Play");
    this.slider = el("input", "range", { type: "range", min: "0", "aria-label": "Step" });
    this.slider.addEventListener("input", () => this.jump(this.slider.valueAsNumber));
    this.counter = el("span", "muted");
    this.sentence = el("div", "", { "aria-live": "polite" });
    this.values = el("div", "values");
    const buttons = [
      button("First", () => 0),
      button("Back", () => this.index - 1),
      this.player,
      button("Next", () => this.index + 1),
      button("Last", () => this.state.count),
    ];
    const bar = el("div", "bar", {}, ...buttons, el("span", "field grow", {}, this.slider, this.counter));
    return el("div", "stack stepper", { role: "group", "aria-label": "Steps" }, bar, this.sentence, this.values);
  }

  jump(index) {
    this.pause();
    this.go(index);
  }

  go(index) {
    this.index = clamp(index, 0, this.state.count - 1);
    this.sendLatest("go", this.index);
  }

  play() {
    if (this.index >= this.state.count - 1) this.go(0);
    this.player.textContent = "Pause";
    this.timer = setInterval(() => {
      if (!this.ahead) this.go(this.index + 1);
      if (this.index >= this.state.count - 1) this.pause();
    }, PLAY_INTERVAL_MS);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = undefined;
    this.player.textContent = "Play";
  }

  dispose() {
    this.pause();
  }

  update() {
    const { index, count, text, warning, values } = this.state;
    this.slider.max = Math.max(count - 1, 0);
    if (!this.ahead) this.slider.value = this.index = index;
    this.counter.textContent = count ? `Step ${(index + 1).toLocaleString("en")} of ${count.toLocaleString("en")}` : "";
    this.sentence.className = classes(`text sentence ${warning ? "warning" : "note"}`);
    this.sentence.replaceChildren(...this.rich(text));
    const value = ([name, content]) => el("span", "", {}, el("span", "muted", {}, `${name} `), el("span", "code", {}, ...this.rich(content)));
    this.values.replaceChildren(...values.map(value));
  }
}
