// The game gives each system's running total. This turns those into a history of recent ticks.

/** @import { Status } from "./protocol.js" */

/**
 * The ticks between two statuses. Their number varies, since a slow tick delays the answer.
 * @typedef {object} Sample
 * @property {number} ticks - How many it covers.
 * @property {Map<string, { milliseconds: number, ticks: number }>} spent - By system, its time in those
 *   ticks, and how many of them it ran in.
 */

const SAMPLES_KEPT = 120;

/** @type {Sample[]} */
export const samples = [];

/** @typedef {Pick<Status, "ticks_run" | "timed_since" | "systems">} Totals */

/** @type {Totals | undefined} */
let previous;

/**
 * Adds a sample, if the game has ticked since the last.
 * @param {Totals} status - The latest status.
 */
export function record(status) {
  const before = previous;
  previous = status;
  if (before?.timed_since !== status.timed_since || status.ticks_run <= before.ticks_run) return;

  const earlierTotals = new Map(before.systems.map((system) => [system.name, system]));
  const spent = new Map();
  for (const { name, seconds, ticks } of status.systems) {
    const earlier = earlierTotals.get(name);
    // A system that was removed and added again counts from zero.
    const isSame = earlier && earlier.ticks <= ticks && earlier.seconds <= seconds;
    const start = isSame ? earlier : { seconds: 0, ticks: 0 };
    spent.set(name, { milliseconds: (seconds - start.seconds) * 1000, ticks: ticks - start.ticks });
  }
  samples.push({ ticks: status.ticks_run - before.ticks_run, spent });
  if (samples.length > SAMPLES_KEPT) samples.shift();
}

/**
 * @param {string} name - A system.
 * @returns {number | undefined} Its milliseconds a tick over all samples, if it ran in any.
 */
export function recentMean(name) {
  const spent = samples.flatMap((sample) => sample.spent.get(name) ?? []);
  const ticks = sum(spent.map((it) => it.ticks));
  return ticks > 0 ? sum(spent.map((it) => it.milliseconds)) / ticks : undefined;
}

/**
 * @param {number[]} numbers - Some numbers.
 * @returns {number} Their sum.
 */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}
