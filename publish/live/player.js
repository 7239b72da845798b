// Play, and a playhead to drag, for the timelines and drawings of one figure.
import { element } from "./element.js";
import { Motion } from "./motion.js";
import { Ruler } from "./ruler.js";

const PLAYING_MS = 12000; // for the whole of a run, however long it took
const STOPS = 480;
const CALM_STEP_MS = 750;
const MOST_ZOOM = 256;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Player {
  #figure;
  #rulers = [];
  #motions = [];
  #end = 0;
  #now = null; // seconds; null while the figure shows the whole run
  #zoom = 1;
  #frame = null;
  #play = button("Play", () => (this.#frame ? this.#pause() : this.#start()));
  #slider = element("input", { type: "range", max: STOPS, value: 0, ariaLabel: "Playhead" });
  #reading = element("span", { className: "lk-reading" });
  #closer = button("Zoom in", () => this.#zoomBy(2));
  #farther = button("Zoom out", () => this.#zoomBy(1 / 2));
  #whole = button("Whole run", () => this.#rest());
  #key = element("div", { className: "lk-key" });
  #bar = element(
    "div",
    { className: "lk-player", role: "group", ariaLabel: "Playback" },
    ...[this.#play, this.#slider, this.#reading],
    ...[element("span", {}, this.#closer, this.#farther, this.#whole), this.#key],
  );

  constructor(figure) {
    this.#figure = figure;
    this.#slider.addEventListener("input", () => {
      this.#pause();
      this.#show((this.#slider.valueAsNumber / STOPS) * this.#end);
    });
    figure.addEventListener("drawn", () => this.#attach());
    this.#watchDrags();
    this.#attach();
  }

  #attach() {
    this.#rest();
    const all = (selector) => [...this.#figure.querySelectorAll(selector)];
    this.#rulers = all("[data-clock]").map((panel) => new Ruler(panel));
    this.#motions = all("[data-motion]").map((panel) => new Motion(panel));
    const timeline = this.#rulers.find((ruler) => ruler.plays);
    this.#end = Math.max(0, ...[...this.#rulers, ...this.#motions].map(({ end }) => end));
    const plays = Boolean((timeline || this.#motions.length) && this.#end);
    this.#figure.classList.toggle("lk-playable", plays);
    if (!plays) return this.#bar.remove();
    if (!this.#bar.isConnected) {
      const drawing = this.#motions.at(-1)?.panel;
      const follows = ({ panel }) =>
        !drawing || drawing.compareDocumentPosition(panel) & Node.DOCUMENT_POSITION_FOLLOWING;
      // Between the drawing and the timeline, where there are both.
      const next = this.#rulers.find(follows)?.panel;
      if (next) next.before(this.#bar);
      else drawing.after(this.#bar);
    }
    this.#closer.hidden = this.#farther.hidden = !timeline;
    const keys = new Map(this.#motions.flatMap((motion) => motion.keys()));
    this.#key.replaceChildren(
      ...[...keys].map(([className, words]) => element("span", { className }, words)),
    );
    this.#show(null);
  }

  #watchDrags() {
    let dragged = null;
    const follow = ({ clientX }) => {
      this.#pause();
      this.#show(Math.min(dragged.timeAt(clientX), this.#end));
    };
    this.#figure.addEventListener("pointerdown", (event) => {
      dragged = this.#bar.isConnected && this.#rulers.find(({ svg }) => svg.contains(event.target));
      // A finger may mean to scroll, or to ask what a bar is.
      if (dragged && event.pointerType !== "touch" && event.button === 0) follow(event);
    });
    addEventListener("pointermove", (event) => dragged && event.buttons === 1 && follow(event));
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (dragged = null));
  }

  #start() {
    let last = performance.now();
    const tick = () => {
      this.#frame = requestAnimationFrame(tick);
      const passed = performance.now() - last;
      if (calm.matches && passed < CALM_STEP_MS) return;
      last += passed;
      const step = (Math.min(passed, CALM_STEP_MS) / PLAYING_MS / this.#zoom) * this.#end;
      this.#show(Math.min(this.#now + step, this.#end));
      if (this.#now === this.#end) this.#pause();
    };
    this.#show(this.#now < this.#end ? (this.#now ?? 0) : 0);
    this.#play.textContent = "Pause";
    this.#frame = requestAnimationFrame(tick);
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    this.#play.textContent = "Play";
  }

  #rest() {
    this.#pause();
    this.#zoom = 1;
    this.#show(null);
  }

  #zoomBy(factor) {
    this.#zoom = Math.min(Math.max(this.#zoom * factor, 1), MOST_ZOOM);
    this.#show(this.#now);
  }

  #show(now) {
    this.#now = now;
    for (const ruler of this.#rulers) ruler.show(now, this.#zoom);
    for (const motion of this.#motions) motion.show(now, calm.matches);
    const words = inUnitsOf(this.#end, now ?? this.#end);
    this.#reading.textContent = now === null ? `all ${words}` : words;
    this.#slider.value = (now / this.#end || 0) * STOPS;
    this.#slider.ariaValueText = now === null ? "the whole run" : words;
    this.#bar.classList.toggle("lk-instant", now !== null);
    // Not `disabled`, which would take the keyboard's focus from a button just pressed.
    this.#closer.ariaDisabled = this.#zoom === MOST_ZOOM;
    this.#farther.ariaDisabled = this.#zoom === 1;
    this.#whole.ariaDisabled = now === null && this.#zoom === 1;
  }
}

function button(words, onclick) {
  return element("button", { type: "button", onclick }, words);
}

/** A time, in the unit and to the places that suit the whole. */
function inUnitsOf(whole, seconds) {
  const units = [[1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, name] = units.find(([size]) => whole >= size) ?? [1e-9, "ns"];
  const places = whole / size < 10 ? 2 : whole / size < 100 ? 1 : 0;
  return `${(seconds / size).toFixed(places)} ${name}`;
}
