// The page of one entity.

/** @import { Child, View } from "../dom.js" */
/** @import { Live } from "../live.js" */
/** @import { Details, Lifeline, Endpoint } from "../protocol.js" */

import { h } from "../dom.js";
import { live } from "../live.js";
import { graph } from "./graph.js";
import { heading, endpointLink, endpointName } from "./parts.js";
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
    h("hgroup", {}, h("h1.endpoint", {}, ...endpointName(entity)), facts(details)),
    entity.cause !== null && h("p.banner.fate", { class: entity.state }, entity.cause),
    lifeline && whyAlive(lifeline),
    graph(entity),
    isAlive && h("h2", {}, "Components"),
    isAlive && cards(handle, "It has no components."),
  ];
}

/**
 * @param {Details} details - An entity.
 * @returns {View} Its place and its id.
 */
function facts({ uid, level, ancestors }) {
  const ancestry = ancestors.flatMap((ancestor, position) => [position > 0 && "›", linkOrGap(ancestor)]);
  return h(
    "p.facts",
    {},
    ancestors.length > 0 && h("span", {}, "in", ...ancestry),
    level !== null && h("span", {}, "level", h("bdi.name", {}, level)),
    uid !== null && h("span", {}, "id", h("code", {}, uid)),
  );
}

/**
 * @param {Lifeline} lifeline - What keeps a shared entity.
 * @returns {View} The chain from a root to it.
 */
function whyAlive({ root, path }) {
  if (root === null) {
    return h(
      "p.banner.unloaded",
      {},
      "This entity is shared and no root reaches it, so it awaits collection.",
    );
  }
  const first = ROOTS[root];
  const keepers = [...(first ? [h("b", {}, first)] : []), ...path.map(linkOrGap)];
  const chain = keepers.flatMap((keeper, position) => [position > 0 && h("span.keeps", {}, "keeps"), keeper]);
  return h("p.banner.lifeline", {}, "Shared, and alive because", ...chain);
}

/**
 * @param {Endpoint | null} endpoint - One entity of a chain, or null for those that are left out.
 * @returns {Child} What stands for it.
 */
function linkOrGap(endpoint) {
  return endpoint ? endpointLink(endpoint) : "…";
}
