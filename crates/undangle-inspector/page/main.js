// The inspector's page. The part of its address after `#` says what is shown.

/** @import { Child } from "./dom.js" */
/** @import { Live } from "./live.js" */
/** @import { Status } from "./protocol.js" */

import { h } from "./dom.js";
import { noteEnd } from "./ending.js";
import { act, live, redraw, show } from "./live.js";
import { record } from "./timings.js";
import { browser } from "./views/browser.js";
import { entityPage } from "./views/entity.js";
import { errorsPage } from "./views/errors.js";
import { header } from "./views/header.js";
import { stalePage } from "./views/stale.js";
import { systemsPage } from "./views/systems.js";
import { tasksPage } from "./views/tasks.js";
import { worldPage } from "./views/values.js";

/** @typedef {(status: Live<Status>) => Child[]} Page */

/** @type {Map<string, Page>} */
const PAGES = new Map([
  ["world", worldPage],
  ["stale", stalePage],
  ["tasks", tasksPage],
  ["systems", systemsPage],
  ["errors", errorsPage],
]);

/** The pages whose content is final, not outdated, once the game has ended in good order. */
const FINAL_PAGES = ["systems", "errors"];

/** @type {Live<Status>} */
let status = {};

/** @returns {Child[]} The whole page. */
function page() {
  status = live("status", { ask: "status" });
  if (status.value) {
    record(status.value);
    void noteEnd(status.value);
  }

  const route = location.hash.slice(1) || "world";
  const content = PAGES.get(route)?.(status) ?? entityPage(route);
  const hasEnded = status.value?.ended ?? false;
  const isOutdated = hasEnded || status.error !== undefined;
  const isFinal = hasEnded && FINAL_PAGES.includes(route);
  return [
    header(route, status),
    browser(route, isOutdated),
    h("main", { key: route, class: isOutdated && !isFinal && "outdated" }, ...content),
  ];
}

/** @param {KeyboardEvent} event - A key pressed anywhere. */
function shortcut(event) {
  const isTyping = event.target instanceof HTMLInputElement;
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "p") void act({ ask: "pause", paused: !status.value?.paused });
  else if (event.key === ".") void act({ ask: "step" });
  else if (event.key === "/") document.getElementById("search")?.focus();
  else return;
  event.preventDefault();
}

addEventListener("hashchange", redraw);
addEventListener("keydown", shortcut);
show(page);
