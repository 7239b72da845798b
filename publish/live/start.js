// Starts Python while the page is still loading.
import { Simulator } from "./simulator.js";

const tag = document.querySelector("script[data-python]");
export const simulator = tag && new Simulator(tag.dataset, tag.dataset.explorers.split(" "));
