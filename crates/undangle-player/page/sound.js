// Plays what the program mixes.

/** @import { Program } from "./undangle-web.js" */

/** How many seconds are mixed ahead, which covers a few slow frames. */
const LEAD = 0.07;

/** The most seconds that the game plays in one frame. */
const MAX_LAG = 0.1;

export class Speaker {
  #program;
  /** @type {AudioContext | undefined} */
  #context;
  /** The number of the first sample that has not been mixed. */
  #next = 0;

  /** @param {Program} program - The program. */
  constructor(program) {
    this.#program = program;
    // A browser allows sound only once the player has done something.
    for (const kind of ["keydown", "pointerup"]) {
      addEventListener(kind, () => void (this.#context ??= new AudioContext()).resume());
    }
  }

  /**
   * Mixes what is needed until the next frame.
   * @param {number} seconds - The time since the last.
   */
  feed(seconds) {
    const context = this.#context?.state === "running" ? this.#context : undefined;
    if (!context) {
      // Sounds go by unheard, so that they do not all begin at the first key.
      if (seconds > 0) this.#program._undangle_mix(1, 1 / Math.min(seconds, MAX_LAG));
      return;
    }
    const rate = context.sampleRate;
    const start = Math.max(this.#next, Math.ceil(context.currentTime * rate));
    const count = Math.floor((context.currentTime + LEAD) * rate) - start;
    if (count <= 0) return;

    const first = this.#program._undangle_mix(count, rate) / Float32Array.BYTES_PER_ELEMENT;
    const samples = this.#program.HEAPF32.subarray(first, first + 2 * count);
    const buffer = context.createBuffer(2, count, rate);
    for (const side of [0, 1]) {
      buffer.getChannelData(side).set(samples.filter((_, index) => index % 2 === side));
    }
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.start(start / rate);
    this.#next = start + count;
  }
}
