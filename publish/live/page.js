// Brings a page to life. Its text and its figures are there without this.
import { Explorer } from "./explorer.js";
import { Player } from "./player.js";
import { simulator } from "./start.js";
import { showTips } from "./tips.js";

for (const root of document.querySelectorAll("[data-explorer]")) new Explorer(root, simulator());
for (const figure of document.querySelectorAll("figure:has(.lk-panel)")) new Player(figure);
showTips();

// The theme leaves a phone's drawer open over the section that was chosen in it.
for (const drawer of document.querySelectorAll("dialog[id$='sidebar-modal']")) {
  drawer.addEventListener("click", ({ target }) => target.closest("a[href]") && drawer.close());
}
