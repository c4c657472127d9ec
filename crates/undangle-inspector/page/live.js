// Keeping the page up to date. A view names the data that it wants while it is drawn, and that is
// asked for again and again, until a drawing no longer names it. A hidden page draws nothing and
// so asks nothing.

/** @import { Child } from "./dom.js" */
/** @import { Slice } from "./protocol.js" */

import { patch } from "./dom.js";

/** @typedef {{ ask: string } & Record<string, unknown>} Question */

/**
 * @template Value
 * @typedef {object} Live
 * @property {Value} [value] - The latest answer.
 * @property {string} [error] - Why the latest attempt failed.
 * @property {boolean} [isPending] - Whether the value, if there is one, still answers an earlier question.
 */

/**
 * One page of a list.
 * @template Row
 * @typedef {object} List
 * @property {Row[]} rows - Those of this page.
 * @property {number} total - The rows of all pages, as far as the search has come.
 * @property {number | null} progress - From 0 to 1; null once the search is complete.
 * @property {string[]} cutShort - What was too long to read to its end.
 */

/** @typedef {Live<any> & { key: string, isWanted: boolean, wake?: () => void }} Feed */

// In milliseconds.
const SHORTEST_DELAY = 200;
const LONGEST_DELAY = 3000;
const DELAY_AFTER_FAILURE = 1000;
/** Within those bounds, the delay after a search is this many times the time that it took. */
const DELAY_RATIO = 2;

/** @type {Map<string, Feed>} */
const feeds = new Map();
/** @type {() => Child[]} */
let page = () => [];
let isDrawingDue = false;

/**
 * Puts one question to the game.
 * @param {Question} question - What to ask.
 * @returns {Promise<any>} Its answer.
 */
export async function ask(question) {
  const response = await fetch("ask", { method: "POST", body: JSON.stringify(question) }).catch(() => {
    throw new Error("the game has ended");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Asks for a change, and shows its effects at once.
 * @param {Question} question - The change.
 * @returns {Promise<string | undefined>} Why it failed, if it did.
 */
export async function act(question) {
  const error = await ask(question).then(() => undefined, messageOf);
  feeds.forEach((feed) => feed.wake?.());
  return error;
}

/**
 * The current answer to a question.
 * @param {string} name - Under one name, the last answer stands until a changed question has been
 *   answered or has failed.
 * @param {Question} question - What to ask.
 * @returns {Live<any>} What is known so far.
 */
export function live(name, question) {
  return follow(name, JSON.stringify(question), async (feed) => {
    feed.value = await ask(question);
    feed.isPending = false;
  });
}

/**
 * As `live`, for one page of a list, which the game may need many frames to search for.
 * @param {string} name - As for `live`.
 * @param {Question} question - What to ask.
 * @param {{ skip: number, size: number }} paging - The rows before the page, and on it.
 * @returns {Live<List<any>>} What is known so far.
 */
export function liveList(name, question, { skip, size }) {
  return follow(name, JSON.stringify([question, skip, size]), async (feed, isFirst) => {
    /** @type {List<unknown>} */
    const list = { rows: [], total: 0, progress: 0, cutShort: [] };
    let from;
    while (list.progress !== null && feeds.get(name) === feed) {
      const window = { from, skip: Math.max(0, skip - list.total), take: size - list.rows.length };
      /** @type {Slice<unknown>} */
      const slice = await ask({ ...question, window });
      from = slice.next;
      list.rows.push(...slice.rows);
      list.total += slice.matches;
      list.cutShort.push(...slice.cut_short);
      list.progress = from === null ? null : slice.progress;

      // A repeat is shown only once it has found as many rows, so that nothing flickers.
      if (isFirst || list.progress === null) feed.value = list;
      else if (list.rows.length >= feed.value.rows.length) feed.value.rows = list.rows;
      feed.isPending = false;
      // Drawing each slice would slow the search. Its progress is drawn along with the status.
      if (slice.rows.length > 0) redraw();
    }
  });
}

/**
 * @param {string} name - The feed.
 * @param {string} key - Differs when the question does.
 * @param {(feed: Feed, isFirst: boolean) => Promise<void>} update - Asks once.
 * @returns {Feed} The feed, which is now running.
 */
function follow(name, key, update) {
  let feed = feeds.get(name);
  if (feed?.key !== key) {
    feed = { key, isWanted: true, isPending: true, value: feed?.error ? undefined : feed?.value };
    feeds.set(name, feed);
    void repeat(name, feed, update);
  }
  feed.isWanted = true;
  return feed;
}

/**
 * @param {string} name - The name that the feed runs under, until it is dropped or replaced.
 * @param {Feed} feed - Where answers go.
 * @param {(feed: Feed, isFirst: boolean) => Promise<void>} update - Asks once.
 */
async function repeat(name, feed, update) {
  let isFirst = true;
  while (feeds.get(name) === feed) {
    const started = performance.now();
    feed.error = await update(feed, isFirst).then(() => undefined, messageOf);
    if (feed.isPending) feed.value = undefined;
    feed.isPending = false;
    isFirst &&= feed.error !== undefined;
    redraw();

    const earned = Math.min(LONGEST_DELAY, (performance.now() - started) * DELAY_RATIO);
    const delay = feed.error ? DELAY_AFTER_FAILURE : Math.max(SHORTEST_DELAY, earned);
    await new Promise((resolve) => {
      feed.wake = () => resolve(undefined);
      setTimeout(resolve, delay);
    });
    // No frame comes while the page is hidden.
    await new Promise(requestAnimationFrame);
  }
}

/**
 * @param {Error} error - A failure.
 * @returns {string} Its text.
 */
function messageOf(error) {
  return error.message;
}

/** Draws the page again, before the next frame. */
export function redraw() {
  if (isDrawingDue) return;
  isDrawingDue = true;
  requestAnimationFrame(() => {
    isDrawingDue = false;
    feeds.forEach((feed) => (feed.isWanted = false));
    patch(document.body, page());
    feeds.forEach((feed, name) => feed.isWanted || feeds.delete(name));
  });
}

/**
 * Wraps an event handler that changes what is shown.
 * @param {(event: any) => unknown} handler - Makes the change.
 * @returns {(event: Event) => Promise<void>} The same, followed by a drawing.
 */
export function redrawing(handler) {
  return async (event) => {
    await handler(event);
    redraw();
  };
}

/**
 * Shows a page from now on.
 * @param {() => Child[]} view - Describes all of it.
 */
export function show(view) {
  page = view;
  redraw();
}
