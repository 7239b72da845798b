// The replies that the build stored, as `publish.replies` chose them.

export class Stored {
  #defaults;
  #folder;
  #settings;

  constructor(defaults, { folder, settings }) {
    this.#defaults = Object.entries(defaults);
    this.#folder = new URL(`../${folder}/`, import.meta.url);
    this.#settings = settings;
  }

  /** The place of the reply for these values, or -1. Controls that do nothing in it may differ. */
  find(values) {
    return this.#settings.findIndex(([changes, idle]) =>
      this.#defaults.every(([name, to]) => idle.includes(name) || values[name] === (changes[name] ?? to)),
    );
  }

  /** Null if Python must be asked after all. */
  async reply(place, signal) {
    try {
      const { body } = await fetch(new URL(`${place}.reply`, this.#folder), { signal });
      return await new Response(body.pipeThrough(new DecompressionStream("deflate"))).json();
    } catch {
      return null;
    }
  }
}
