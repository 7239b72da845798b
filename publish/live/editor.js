// Changing a machine in its drawing. Each change is a line of a text of knobs, so the two agree.
import { element } from "./element.js";
import { near } from "./tips.js";

const DRAG_PX = 6;

export class Editor {
  #panel;
  #parts = [];
  #chosen = null;
  #turn;
  #menu = element("select", { onchange: () => this.#choose(this.#menu.value) });
  #fields = element("span");
  #box;

  /** `turn(knob, value)` is called for each change. */
  constructor(label, turn) {
    this.#turn = turn;
    const hint = "Click a part or a link above to change it. Drag a GPU or a NIC to another switch.";
    this.#box = element(
      "div",
      { className: "lk-editor", role: "group", ariaLabel: `${label}, to change` },
      ...[element("div", {}, hint), element("label", {}, label, this.#menu), this.#fields],
    );
  }

  /** `parts` is that of an editor in the reply of `labkit.explorers.frame`. */
  attach(panel, parts) {
    if (panel !== this.#panel) this.#watch((this.#panel = panel));
    this.#parts = parts;
    if (panel.nextElementSibling !== this.#box) panel.after(this.#box);
    const options = parts.map(({ name }) => new Option(name, name));
    this.#menu.replaceChildren(new Option("none chosen", ""), ...options);
    for (const box of panel.querySelectorAll("rect[data-part]")) {
      box.classList.toggle("lk-movable", this.#places(box.dataset.part).length > 0);
    }
    this.#choose(this.#chosen);
  }

  #part(name) {
    return this.#parts.find((part) => part.name === name);
  }

  #places(name) {
    const field = this.#part(name)?.fields.find(({ knob }) => knob === `${name}.parent`);
    return field?.options.filter((place) => place !== field.value) ?? [];
  }

  #choose(name) {
    const part = this.#part(name);
    this.#menu.value = this.#chosen = part?.name ?? "";
    for (const mark of this.#panel.querySelectorAll("[data-part]")) {
      mark.classList.toggle("lk-chosen", mark.dataset.part === this.#chosen);
    }
    const focused = this.#fields.querySelector(":focus")?.dataset.knob;
    const labelled = (part?.fields ?? []).map(({ knob, label, value, options }) => {
      const input = options.length
        ? element("select", {}, ...options.map((option) => new Option(option, option)))
        : element("input", { size: 9, spellcheck: false });
      input.value = value;
      input.dataset.knob = knob;
      input.onchange = () => this.#turn(knob, input.value);
      return element("label", {}, label, input);
    });
    this.#fields.replaceChildren(...labelled);
    if (focused) this.#fields.querySelector(`[data-knob="${CSS.escape(focused)}"]`)?.focus();
  }

  #watch(panel) {
    const under = ({ clientX, clientY }) =>
      near(clientX, clientY, (mark) => panel.contains(mark) && mark.dataset.part);
    panel.classList.add("lk-editable");
    // A finger on a part that can move drags it, and does not scroll the page.
    const hold = (event) => event.target.matches(".lk-movable") && event.preventDefault();
    panel.addEventListener("touchstart", hold, { passive: false });
    panel.addEventListener("pointerdown", (down) => {
      const name = down.button === 0 && under(down);
      if (!name) return;
      const places = down.target.matches(".lk-movable") ? this.#places(name) : [];
      const ghost = element("div", { className: "lk-tip lk-dragged" });
      const over = new AbortController();
      const on = (type, listener) => addEventListener(type, listener, { signal: over.signal });
      const light = (names) => {
        for (const box of panel.querySelectorAll("rect[data-part]")) {
          box.classList.toggle("lk-target", names.includes(box.dataset.part));
        }
      };
      const end = () => (over.abort(), ghost.remove(), light([]));
      on("pointermove", (move) => {
        const { clientX: x, clientY: y } = move;
        if (!places.length || Math.hypot(x - down.clientX, y - down.clientY) < DRAG_PX) return;
        const place = under(move);
        ghost.textContent = places.includes(place) ? `${name} → ${place}` : name;
        Object.assign(ghost.style, { left: `${x + 10}px`, top: `${y - 36}px` });
        if (!ghost.isConnected) document.body.prepend(ghost);
        light(places);
      });
      on("pointerup", (up) => {
        const place = ghost.isConnected && under(up);
        end();
        this.#choose(name);
        if (places.includes(place)) this.#turn(`${name}.parent`, place);
      });
      on("pointercancel", end);
      on("keydown", ({ key }) => key === "Escape" && end());
    });
  }
}

/** The text with this knob's line in place of any that it had. */
export function withKnob(text, knob, value) {
  const isOld = (line) => line.split("=")[0].trim().toLowerCase() === knob.toLowerCase();
  const lines = text.split("\n").filter((line) => !isOld(line));
  return `${[lines.join("\n").trimEnd(), `${knob}=${value}`].filter(Boolean).join("\n")}\n`;
}
