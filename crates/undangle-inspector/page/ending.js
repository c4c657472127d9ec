// The end of the game. A game that closes its inspector waits until the page has its last errors.

/** @import { Failure, Slice, Status } from "./protocol.js" */

import { ask, redraw } from "./live.js";

/** @type {Failure[] | undefined} All of the game's failures, once it has ended and they have come. */
export let finalErrors;

let hasAsked = false;

/**
 * Fetches the game's last errors if it has ended, and then lets it go.
 * @param {Status} status - The latest status.
 */
export async function noteEnd(status) {
  if (!status.ended || hasAsked) return;
  hasAsked = true;
  try {
    finalErrors = await fetchErrors(status.errors);
    redraw();
    await ask({ ask: "confirm_end" });
  } catch {
    // The game has gone. If that was before the errors came, their page says so.
  }
}

/**
 * @param {number} total - How many there are.
 * @returns {Promise<Failure[]>} All of them, which may take several answers.
 */
async function fetchErrors(total) {
  /** @type {Failure[]} */
  const errors = [];
  while (errors.length < total) {
    /** @type {Slice<Failure>} */
    const { rows } = await ask({ ask: "errors", window: { skip: errors.length, take: total } });
    errors.push(...rows);
  }
  return errors;
}
