// Pieces that several views share.

/** @import { Child, View } from "../dom.js" */
/** @import { List, Live, Question } from "../live.js" */
/** @import { Endpoint } from "../protocol.js" */

import { h } from "../dom.js";
import { liveList, redrawing } from "../live.js";

/**
 * @param {number} number - A count.
 * @returns {string} It with its digits in groups.
 */
export function count(number) {
  return number.toLocaleString("en");
}

/**
 * @param {Endpoint} endpoint - An entity or another holder of references.
 * @returns {Child[]} Its name and handle and, unless it is alive, its state.
 */
export function endpointName({ handle, name, component, state }) {
  return [
    name && h("bdi.name", { class: state, title: name }, name),
    handle !== null && h("span.handle", { class: !name && `only ${state}` }, handle),
    component !== null && h("bdi.component", {}, component),
    state !== "alive" && h("span.badge", { class: state }, state),
  ];
}

/**
 * @param {Endpoint} endpoint - An entity or another holder of references.
 * @returns {string} The address of the page that shows it.
 */
export function addressOf(endpoint) {
  return `#${endpoint.handle ?? "world"}`;
}

/**
 * @param {Endpoint} endpoint - An entity or another holder of references.
 * @returns {View} A link to it.
 */
export function endpointLink(endpoint) {
  return h("a.endpoint", { href: addressOf(endpoint) }, ...endpointName(endpoint));
}

/**
 * @param {Endpoint} endpoint - An entity.
 * @returns {Child} Why it is not alive, unless it is.
 */
export function cause(endpoint) {
  return (
    endpoint.cause !== null &&
    h("span.cause", { class: endpoint.state, title: endpoint.cause }, endpoint.cause)
  );
}

/**
 * @param {string} title - The page's name.
 * @param {string} about - What it shows.
 * @returns {View} The top of a page.
 */
export function heading(title, about) {
  return h("hgroup", {}, h("h1", {}, title), h("p.quiet", {}, about));
}

/**
 * @param {string} label - What it does, for those who cannot see it.
 * @param {string} sign - What it shows.
 * @param {boolean} isEnabled - Whether there is anything to turn to.
 * @param {() => void} turn - Turns the page.
 * @returns {View} A small button.
 */
function pageButton(label, sign, isEnabled, turn) {
  return h("button.turn", { "aria-label": label, disabled: !isEnabled, onclick: redrawing(turn) }, sign);
}

/** Which page of a list is shown. */
export class Paging {
  skip = 0;

  /** @param {number} size - The rows on a page. */
  constructor(size) {
    this.size = size;
  }

  /**
   * @param {string} name - The feed; see `live`.
   * @param {Question} question - What to list.
   * @returns {Live<List<any>>} This page of it.
   */
  list(name, question) {
    const list = liveList(name, question, this);
    const isPastEnd = this.skip > 0 && list.value?.progress === null && list.value.total <= this.skip;
    if (!list.value || !isPastEnd) return list;
    // The list has shrunk, so its last page is shown.
    this.skip = Math.max(0, Math.ceil(list.value.total / this.size) - 1) * this.size;
    return liveList(name, question, this);
  }

  /**
   * @param {Live<List<unknown>>} live - What `list` has given.
   * @returns {View} Its length, the progress of its search, and buttons to turn the page.
   */
  bar({ value: list, error }) {
    if (!list) return h("div.pager");
    const end = Math.min(this.skip + this.size, list.total);
    const isOnePage = this.skip === 0 && end === list.total;
    const range = isOnePage || end <= this.skip ? "" : `${count(this.skip + 1)}–${count(end)} of `;
    const isOpenEnded = list.progress !== null || list.cutShort.length > 0;
    const isSearching = list.progress !== null && !error;
    return h(
      "div.pager",
      {},
      isSearching && h("progress", { value: list.progress, "aria-label": "Searching" }),
      h("span.total", {}, `${range}${count(list.total)}${isOpenEnded ? "+" : ""}`),
      !isOnePage && this.#buttons(end < list.total),
    );
  }

  /**
   * @param {boolean} hasMore - Whether a page follows.
   * @returns {View} Buttons to turn the page.
   */
  #buttons(hasMore) {
    return h(
      "span.page-buttons",
      {},
      pageButton("Previous page", "‹", this.skip > 0, () => (this.skip = Math.max(0, this.skip - this.size))),
      pageButton("Next page", "›", hasMore, () => (this.skip += this.size)),
    );
  }
}

/**
 * @param {Live<List<unknown>>} live - A page of a list.
 * @param {string} text - What to say if the list is known to be empty.
 * @returns {Child} A note in place of its rows, if it has none.
 */
export function emptyNote({ value: list, error, isPending }, text) {
  if (list?.rows.length) return null;
  if (error) return h("p.empty", {}, `Not known: ${error}.`);
  if (!list) return null;
  const isEmpty = list.total === 0 && list.progress === null && !isPending;
  return h("p.empty", {}, isEmpty ? text : "Searching…");
}

/**
 * @param {string[]} [cutShort] - What searches could not read to its end.
 * @returns {Child} A warning, if there is any such thing.
 */
export function cutShortNote(cutShort) {
  const names = [...new Set(cutShort)].join(", ");
  return (
    names &&
    h("p.notice", {}, `Too long to search to the end while the game runs: ${names}. Pause it to see all.`)
  );
}
