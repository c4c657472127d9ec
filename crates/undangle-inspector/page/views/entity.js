// The page of one entity.

/** @import { Child, View } from "../dom.js" */
/** @import { Live } from "../live.js" */
/** @import { Details, Lifeline } from "../protocol.js" */

import { h } from "../dom.js";
import { live } from "../live.js";
import { linkOrGap, openedChain } from "./chains.js";
import { graph } from "./graph.js";
import { endpointName, heading } from "./parts.js";
import { cards } from "./values.js";

const ROOTS = {
  world: "the world",
  host: "a Strong in the host",
  unshared: null,
};

/**
 * @param {string} handle - The entity.
 * @returns {Child[]} Its page.
 */
export function entityPage(handle) {
  /** @type {Live<Details>} */
  const { value: details, error } = live(`entity ${handle}`, { ask: "entity", entity: handle });
  if (!details) return [error && heading("Nothing to show", error)];

  const { entity, lifeline } = details;
  const isAlive = entity.state === "alive";
  return [
    h("hgroup", {}, h("h1.endpoint", {}, ...endpointName(entity)), facts(handle, details)),
    entity.cause !== null && h("p.banner.fate", { class: entity.state }, entity.cause),
    lifeline && whyAlive(handle, lifeline),
    openedChain(handle),
    graph(entity),
    isAlive && h("h2", {}, "Components"),
    isAlive && cards(handle, "It has no components."),
  ];
}

/**
 * @param {string} handle - An entity.
 * @param {Details} details - What is known of it.
 * @returns {View} Its place and its id.
 */
function facts(handle, { uid, level, ancestors }) {
  const ancestry = ancestors.flatMap((ancestor, position) => [
    position > 0 && "›",
    linkOrGap(handle, "ancestors", ancestor),
  ]);
  return h(
    "p.facts",
    {},
    ancestors.length > 0 && h("span", {}, "in", ...ancestry),
    level !== null && h("span", {}, "level", h("bdi.name", {}, level)),
    uid !== null && h("span", {}, "id", h("code", {}, uid)),
  );
}

/**
 * @param {string} handle - A shared entity.
 * @param {Lifeline} lifeline - What keeps it.
 * @returns {View} The chain from a root to it.
 */
function whyAlive(handle, { root, path }) {
  if (root === null) {
    return h(
      "p.banner.unloaded",
      {},
      "This entity is shared and no root reaches it, so it awaits collection.",
    );
  }
  const first = ROOTS[root];
  const links = path.map((keeper) => linkOrGap(handle, "keepers", keeper));
  const keepers = first ? [h("b", {}, first), ...links] : links;
  const chain = keepers.flatMap((keeper, position) => [position > 0 && h("span.keeps", {}, "keeps"), keeper]);
  return h("p.banner.lifeline", {}, "Shared, and alive because", ...chain);
}
