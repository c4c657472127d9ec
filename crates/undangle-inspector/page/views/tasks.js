// Every task in the world, and where it waits.

/** @import { Child, View } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { Task } from "../protocol.js" */

import { h } from "../dom.js";
import { count, emptyNote, endpointLink, heading, Paging } from "./parts.js";

const paging = new Paging(50);

/** @returns {Child[]} The page. */
export function tasksPage() {
  /** @type {Live<List<Task>>} */
  const list = paging.list("tasks", { ask: "tasks" });
  const rows = (list.value?.rows ?? []).map(row);
  const titles = ["Owner", "Task", "Waits at", "Wakes"].map((title) => h("th", {}, title));
  return [
    heading("Tasks", "Each task's handler or the line that made it, and the calls that it waits in."),
    paging.bar(list),
    rows.length > 0 && h("table.tasks", {}, h("thead", {}, h("tr", {}, ...titles)), h("tbody", {}, ...rows)),
    emptyNote(list, "There is no task."),
  ];
}

/**
 * @param {Task} task - A task.
 * @returns {View} Its row.
 */
function row(task) {
  const { owner, name, schedule, source } = task;
  return h(
    "tr",
    {},
    h("td", {}, endpointLink(owner)),
    h("td", {}, h("code", {}, name)),
    h("td", {}, ...callLines(task)),
    h("td", {}, h("bdi", {}, schedule), source && h("p", {}, endpointLink(source))),
  );
}

/**
 * @param {Task} task - A task.
 * @returns {Child[]} A line for each call that it waits in, from the innermost.
 */
function callLines({ calls, more_calls }) {
  const lines = calls.map((call, depth) =>
    h("p", { class: depth > 0 && "quiet" }, h("code", {}, call.site), " in ", h("bdi", {}, call.function)),
  );
  return [...lines, more_calls > 0 && h("p.quiet", {}, `and ${count(more_calls)} more`)];
}
