// The failures that the world has reported.

/** @import { Child, View } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { Failure } from "../protocol.js" */

import { h } from "../dom.js";
import { count, emptyNote, heading, Paging } from "./parts.js";

const paging = new Paging(20);

/** @returns {Child[]} The page. */
export function errorsPage() {
  /** @type {Live<List<Failure>>} */
  const { value: list } = paging.list("errors", { ask: "errors" });
  return [
    heading("Errors", "Failures of systems, timers, listeners and tasks, the newest first."),
    paging.bar(list),
    ...(list?.rows ?? []).map(failure),
    emptyNote(list, "Nothing has failed."),
  ];
}

/**
 * @param {Failure} report - A failure, with its repeats.
 * @returns {View} Its card.
 */
function failure({ message, traceback, tick, count: times }) {
  const when = times === 1 ? `On tick ${count(tick)}` : `${count(times)} times, first on tick ${count(tick)}`;
  return h(
    "article.failure",
    { key: message },
    h("p.quiet", {}, when),
    h("pre.message", {}, message),
    traceback && h("pre.quiet", {}, traceback),
  );
}
