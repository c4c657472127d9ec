// The failures that the world has reported.

/** @import { Child, View } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { Endpoint, Failure, Status } from "../protocol.js" */

import { h } from "../dom.js";
import { finalErrors } from "../ending.js";
import { addressOf, count, emptyNote, heading, Paging } from "./parts.js";

const paging = new Paging(20);

/**
 * @param {Live<Status>} status - The state of the game.
 * @returns {Child[]} The page.
 */
export function errorsPage({ value: status, error }) {
  /** @type {Live<List<Failure>>} */
  const list = finalErrors ? pageOf(finalErrors) : paging.list("errors", { ask: "errors" });
  const isIncomplete = error !== undefined && !finalErrors;
  const since = status ? ` since tick ${count(status.tick)}` : "";
  return [
    heading("Errors", "Failures of systems, timers, listeners, tasks and reloads, the newest first."),
    paging.bar(list),
    isIncomplete &&
      h(
        "p.notice",
        {},
        `The page has not heard from the game${since}. Its own output has any later failure.`,
      ),
    ...(list.value?.rows ?? []).map(failure),
    !isIncomplete && status?.errors === 0 && emptyNote(list, "Nothing has failed."),
  ];
}

/**
 * @param {Failure[]} all - Every failure of a game that has ended.
 * @returns {Live<List<Failure>>} The page of them that is shown.
 */
function pageOf(all) {
  const rows = all.slice(paging.skip, paging.skip + paging.size);
  return { value: { rows, total: all.length, progress: null, cutShort: [] } };
}

/**
 * @param {Failure} report - A failure, with its repeats.
 * @returns {View} Its card.
 */
function failure({ message, traceback, tick, count: times, entities }) {
  const when = times === 1 ? `On tick ${count(tick)}` : `${count(times)} times, first on tick ${count(tick)}`;
  return h(
    "article.failure",
    { key: message },
    h("p.quiet", {}, when),
    h("pre.message", {}, ...withLinks(message, entities)),
    traceback && h("pre.quiet", {}, traceback),
  );
}

/**
 * @param {string} message - The text of a failure.
 * @param {Endpoint[]} entities - Those that it names.
 * @returns {Child[]} The text, in which each of their handles is a link to the page with its holders.
 */
function withLinks(message, entities) {
  return message.split(/\b(\d+v\d+)\b/).map((piece) => {
    const entity = entities.find(({ handle }) => handle === piece);
    return entity ? h("a", { href: addressOf(entity), title: "Show what refers to it" }, piece) : piece;
  });
}
