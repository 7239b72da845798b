// One explorer on the page. It gets the reply to its controls' values, and shows it.
// Every string is set as text, except the figures, in which Python has escaped it.
import { bringsTexts, linkTo, LONGEST_LINKED_TEXT, save, saved } from "./address.js";
import { Controls } from "./controls.js";
import { Editor, withKnob } from "./editor.js";
import { element } from "./element.js";
import { DamagedLink, decode, encode } from "./link.js";
import { CouldNotStart } from "./simulator.js";
import { Stored } from "./stored.js";

const TYPING_MS = 150;
const FADE_MS = 250;
const NOTICEABLE_MS = 400;
const LIMIT = `${LONGEST_LINKED_TEXT.toLocaleString("en")} characters`;

export class Explorer {
  #root;
  #declared;
  #controls;
  #stored;
  #simulator;
  #shown;
  #drawn = [];
  #editors = new Map();
  #forecast = "";
  #defaultAxes;
  #held;
  #kept = null;
  #replaced = null;
  #wanted = new AbortController();

  constructor(root, simulator) {
    const page = JSON.parse(root.querySelector('script[type="application/json"]').textContent);
    this.#root = root;
    this.#simulator = simulator;
    this.#declared = page.explorer;
    this.#controls = new Controls(root, page.explorer.controls);
    this.#stored = new Stored(page.explorer.defaults, page.stored);
    this.#shown = page.result;
    this.#held = this.#defaultAxes = page.result.held;
    this.#listen(page.longestText);
    this.#edit(page.result.editors);
    for (const fieldset of root.querySelectorAll("fieldset")) fieldset.disabled = false;
    if (saved(root).state) this.#open();
    else root.dataset.state = "ready";
  }

  /** Takes the settings from the page's address. */
  #open() {
    const { state, texts } = saved(this.#root);
    if (bringsTexts(this.#root)) this.#root.scrollIntoView({ behavior: "instant" });
    let link = { values: this.#declared.defaults, kept: null, missing: [] };
    let notice = "";
    try {
      link = decode(this.#declared, state, texts);
    } catch (error) {
      if (!(error instanceof DamagedLink)) throw error;
      notice = error.message;
    }
    if (link.missing.length) {
      notice =
        `This is not the sender's result: the link lacks what they typed in ` +
        `${link.missing.map((label) => `“${label}”`).join(" and ")}. ` +
        `“Copy link” includes up to ${LIMIT}; a longer text has to be sent as a file.`;
    }
    this.#kept = link.kept;
    this.#held = this.#defaultAxes;
    this.#controls.write(link.values);
    this.#offer(false);
    // An address that could not be followed is left alone, so that a reload says so again.
    this.#update({ notice, saving: !notice });
  }

  #listen(longestText) {
    const { defaults, tries } = this.#declared;
    const changed = (typing) => this.#update({ delay: typing ? TYPING_MS : 0 });
    const refused = (notice) => this.#say({ notice });
    this.#controls.watch({ changed, chosen: (values) => this.#set(values), refused }, longestText);
    // Settings are not history: Back moves about the page, and the address follows the screen.
    addEventListener("popstate", () => (bringsTexts(this.#root) ? this.#open() : this.#save()));

    const actions = {
      keep: () => {
        this.#kept = this.#kept ? null : this.#controls.read();
        this.#update();
      },
      reset: () => {
        this.#kept = null;
        this.#set(defaults);
      },
      undo: () => {
        const values = this.#replaced;
        this.#replaced = null;
        this.#set(values);
      },
      stop: () => {
        this.#wanted.abort();
        this.#show({ state: "error", error: "Stopped. Change a setting to run again." });
      },
      link: () => {
        const { href, whole } = linkTo(this.#root, this.#state());
        const short = `Copied without your text, which is over ${LIMIT}. Send that as a file.`;
        this.#copy(href, whole ? "Copied." : short);
      },
      command: () => {
        const { command, file } = this.#shown;
        const beside = `Copied. It reads ${file}, which “Download machine” gives you.`;
        this.#copy(command, command.includes(file) ? beside : "Copied.");
      },
      yaml: () => download(this.#shown.file, this.#shown.yaml),
    };
    for (const button of this.#root.querySelectorAll("[data-action], [data-try]")) {
      const { action, try: index } = button.dataset;
      button.addEventListener("click", actions[action] ?? (() => this.#set(tries[index].values)));
    }
  }

  /** Sets several controls. If that replaces a text of the reader's own, it can be undone. */
  #set(values) {
    const { controls, defaults, tries } = this.#declared;
    const before = this.#controls.read();
    const ours = [defaults, ...tries.map((attempt) => attempt.values)];
    const loses = ({ kind, name }) =>
      kind === "text" &&
      Object.hasOwn(values, name) &&
      ![values, ...ours].some((known) => known[name] === before[name]);
    if (controls.some(loses)) this.#replaced = before;
    this.#button("undo").hidden = !this.#replaced;
    this.#controls.write(values);
    this.#update();
  }

  #state() {
    return encode(this.#declared, this.#controls.read(), this.#kept);
  }

  #save() {
    save(this.#root, this.#state());
  }

  async #update({ notice = "", saving = true, delay = 0 } = {}) {
    this.#wanted.abort();
    const { signal } = (this.#wanted = new AbortController());
    const values = this.#controls.read();
    // Asked for first, so that Python works while the page does the rest.
    const answer = this.#reply(values, signal, delay);
    if (saving) this.#save();
    this.#root.dataset.state = "busy";
    this.#say({ notice, done: "" });
    this.#forecast = "";
    const began = performance.now();
    const fading = setTimeout(() => this.#root.dataset.state === "busy" && this.#offer(false), FADE_MS);
    const timer = setInterval(() => signal.aborted || this.#sayWhy(began), NOTICEABLE_MS);
    const reply = await answer;
    clearTimeout(fading);
    clearInterval(timer);
    if (signal.aborted) return;
    if (reply.pinned === null && this.#kept) {
      this.#kept = null;
      this.#save();
    }
    this.#show({ ...reply, notice: reply.notice || notice });
  }

  async #reply(values, signal, delay) {
    const { name } = this.#declared;
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    const place = this.#kept ? -1 : this.#stored.find(values);
    const stored = place >= 0 && (await this.#stored.reply(place, signal));
    if (stored) return stored;
    try {
      const request = { name, values, pinned: this.#kept, held: this.#held, live: true };
      return await this.#simulator.frame(request, signal, (words) => (this.#forecast = words));
    } catch (error) {
      if (!(error instanceof CouldNotStart)) console.error(error);
      return { state: "error", error: inPlainWords(error) };
    }
  }

  #sayWhy(began) {
    const seconds = Math.floor((performance.now() - began) / 1000);
    const doing = this.#simulator.started ? "Simulating" : "Starting the simulator";
    // In steps of five, so that a screen reader is not interrupted each second.
    const status = seconds < 5 ? `${doing}…` : `${doing}, ${seconds - (seconds % 5)} s so far…`;
    this.#say({ status: `${status} ${this.#forecast}`.trim() });
    this.#button("stop").hidden = false;
  }

  #show(reply) {
    const { state, notice = "", error = "", yaml = "", command = "" } = reply;
    if (state === "ready") {
      const { headline, comparison, explanation, output } = reply;
      this.#say({ headline, comparison, explanation, output, settings: this.#controls.describe() });
      this.#controls.greyOut(reply.idle);
      this.#draw(reply.figures);
      this.#edit(reply.editors);
      this.#held = reply.held;
      this.#root.dataset.seconds = reply.seconds;
      this.#root.classList.remove("unanswered");
      this.#button("yaml").hidden = !yaml;
      this.#button("command").hidden = !command;
    }
    this.#shown = reply;
    this.#say({ notice, error, command, status: "" });
    this.#button("stop").hidden = true;
    this.#offer(state === "ready");
    this.#root.dataset.state = state;
  }

  #draw(figures) {
    const holder = this.#root.querySelector(".explorer-plots");
    const panels = holder.querySelectorAll(".lk-panel");
    figures.forEach((figure, index) => {
      if (figure !== this.#drawn[index]) panels[index].outerHTML = figure;
    });
    this.#drawn = figures;
    holder.dispatchEvent(new Event("drawn", { bubbles: true }));
  }

  #edit(editors) {
    const panels = this.#root.querySelectorAll(".lk-panel");
    for (const { control, label, panel, parts } of editors) {
      const turn = (knob, value) => {
        this.#controls.write({ [control]: withKnob(this.#controls.read()[control], knob, value) });
        this.#update();
      };
      if (!this.#editors.has(control)) this.#editors.set(control, new Editor(label, turn));
      this.#root.classList.add("editable");
      this.#editors.get(control).attach(panels[panel], parts);
    }
  }

  /** A result that is not for the present settings fades, and so do its machine and command. */
  #offer(ready) {
    this.#root.classList.toggle("stale", !ready);
    for (const action of ["yaml", "command"]) this.#button(action).disabled = !ready;
    this.#button("keep").textContent = this.#kept ? "Stop comparing" : "Keep to compare";
  }

  async #copy(text, done) {
    try {
      await navigator.clipboard.writeText(text);
      this.#say({ done });
    } catch {
      this.#say({ done: `The browser would not copy this: ${text}` });
    }
  }

  #button(action) {
    return this.#root.querySelector(`[data-action="${action}"]`);
  }

  #say(texts) {
    for (const [place, text] of Object.entries(texts)) {
      const shown = this.#root.querySelector(`[data-show="${place}"]`);
      if (shown.textContent !== text) shown.textContent = text;
    }
  }
}

function inPlainWords(error) {
  if (error instanceof CouldNotStart) {
    return "These settings need the simulator, which could not start. Change one to try again.";
  }
  if (error.message.includes("MemoryError")) {
    return "This run needs more memory than a browser gives. Make it smaller, or use the labkit command.";
  }
  return "The simulator failed on these settings. That is a fault in the book: please report it, with this link.";
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
