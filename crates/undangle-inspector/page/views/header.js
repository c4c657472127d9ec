// The bar at the top: the pages, the game's clock, and pause and step.

/** @import { Child, View } from "../dom.js" */
/** @import { Live } from "../live.js" */
/** @import { Status } from "../protocol.js" */

import { h } from "../dom.js";
import { act } from "../live.js";
import { count } from "./parts.js";

const ICONS = {
  Pause: "M2 1h3v10H2zM7 1h3v10H7z",
  Resume: "M2 1l9 5-9 5z",
  Step: "M1 1l7 5-7 5zM9 1h2v10H9z",
};

/**
 * @param {string} route - The page that is shown.
 * @param {Live<Status>} status - The state of the game.
 * @returns {View} The bar.
 */
export function header(route, { value: status, error }) {
  /** @type {(page: string, ...label: Child[]) => View} */
  const tab = (page, ...label) =>
    h("a", { href: `#${page}`, "aria-current": page === route && "page" }, ...label);
  const errors = status?.errors ?? 0;
  const alert = status?.ended ? `the game has ended, on tick ${count(status.tick)}` : error;
  return h(
    "header",
    {},
    h("a.brand", { href: "#world" }, h("img", { src: "icon.svg", alt: "" }), "undangle"),
    h(
      "nav",
      {},
      tab("world", "World"),
      tab("stale", "Stale references"),
      tab("tasks", "Tasks"),
      tab("systems", "Systems"),
      tab("errors", "Errors", errors > 0 && h("span.badge.dead", {}, count(errors))),
    ),
    alert && h("p.offline", { role: "alert" }, alert),
    status && !alert && clock(status),
    status && !alert && controls(status),
  );
}

/**
 * @param {Status} status - The state of the game.
 * @returns {View} Its figures.
 */
function clock({ paused, tick, time, entities }) {
  return h(
    "p.clock",
    {},
    h("span", {}, h("b", {}, count(entities)), entities === 1 ? " entity" : " entities"),
    h("span", {}, h("b", {}, time.toFixed(1)), " s"),
    h("span.tick", { class: paused && "paused" }, "tick ", h("b", { id: "tick" }, count(tick))),
  );
}

/**
 * @param {Status} status - The state of the game.
 * @returns {View} The buttons.
 */
function controls({ paused }) {
  /** @type {(label: keyof typeof ICONS, key: string, onclick: () => unknown) => View} */
  const button = (label, key, onclick) =>
    h(
      "button",
      { onclick, title: `${label} (${key})`, class: label === "Resume" && "primary" },
      h("svg", { viewBox: "0 0 12 12", "aria-hidden": true }, h("path", { d: ICONS[label] })),
      label,
    );
  return h(
    "div.controls",
    {},
    button(paused ? "Resume" : "Pause", "p", () => act({ ask: "pause", paused: !paused })),
    button("Step", ".", () => act({ ask: "step" })),
  );
}
