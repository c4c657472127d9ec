// The game gives each system's running total. This turns those into a history of time per tick.

/** @import { Status } from "./protocol.js" */

/**
 * @typedef {object} Sample
 * @property {number} tick - The last tick that it covers.
 * @property {Map<string, number>} times - By system, the mean milliseconds of those ticks.
 */

export const SAMPLES_KEPT = 120;

/** @type {Sample[]} */
export const samples = [];

/** @type {Status | undefined} */
let previous;

/**
 * Adds a sample, if the game has ticked since the last.
 * @param {Status} status - The latest status.
 */
export function record(status) {
  const before = previous;
  previous = status;
  if (before?.timed_since !== status.timed_since || status.tick <= before.tick) return;

  const earlier = new Map(before.systems.map(({ name, seconds }) => [name, seconds]));
  const times = new Map();
  for (const { name, seconds } of status.systems) {
    const spent = Math.max(0, seconds - (earlier.get(name) ?? 0));
    times.set(name, (spent * 1000) / (status.tick - before.tick));
  }
  samples.push({ tick: status.tick, times });
  if (samples.length > SAMPLES_KEPT) samples.shift();
}
