// An entity drawn between what refers to it, on the left, and what it refers to, on the right.
// On a narrow screen they are above it and below it.

/** @import { View } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { Endpoint, Reference } from "../protocol.js" */

import { h } from "../dom.js";
import { addressOf, cause, cutShortNote, emptyNote, Paging, endpointName } from "./parts.js";

const PAGE_SIZE = 7;
// In pixels. Nodes are given their heights, so that edges can be drawn without measuring them.
const NODE_HEIGHT = 46;
const NODE_WITH_CAUSE_HEIGHT = 78;
const NODE_GAP = 8;
const LEAST_HEIGHT = 100;
const EDGE_WIDTH = 84;
const ARROW_LENGTH = 7;
/** How far apart edges meet the entity in the middle. */
const PORT_GAP = 7;

/** @typedef {{ reference: Reference, endpoint: Endpoint, role: string, middle: number, height: number }} Node */

/** What the far end of a tie is to the entity in the middle, where the tie's own name would mislead. */
const ROLES = new Map([
  ["from parent", "child"],
  ["from hold", "holder"],
  ["to hold", "held"],
]);

/**
 * @param {string} handle - The entity in the middle.
 * @returns The state of its graph, which only ever grows, so that what is below it keeps still.
 */
function fresh(handle) {
  return { handle, to: new Paging(PAGE_SIZE), from: new Paging(PAGE_SIZE), height: LEAST_HEIGHT };
}

let shown = fresh("");

/**
 * @param {Endpoint} entity - The entity in the middle.
 * @returns {View} The graph.
 */
export function graph(entity) {
  const handle = entity.handle ?? "";
  if (shown.handle !== handle) shown = fresh(handle);
  /** @type {(side: "to" | "from") => Live<List<Reference>>} */
  const search = (side) =>
    shown[side].list(`${side} ${handle}`, { ask: "references", which: { [side]: handle } });
  const [incoming, outgoing] = [search("to"), search("from")];

  const [left, right] = [stack(incoming.value?.rows ?? [], "from"), stack(outgoing.value?.rows ?? [], "to")];
  shown.height = Math.max(shown.height, left.height, right.height);
  return h(
    "section.graph",
    { "aria-label": "References" },
    h("div.caption.incoming", {}, h("h2", {}, "Referred to by"), shown.to.bar(incoming)),
    h("div.caption.outgoing", {}, h("h2", {}, "Refers to"), shown.from.bar(outgoing)),
    h("div.nodes.incoming", {}, ...left.nodes.map(node), emptyNote(incoming, "Nothing")),
    edges(left.nodes, shown.height, true),
    h("div.centre", { class: entity.state }, ...endpointName(entity)),
    edges(right.nodes, shown.height, false),
    h("div.nodes.outgoing", {}, ...right.nodes.map(node), emptyNote(outgoing, "Nothing")),
    cutShortNote([incoming, outgoing].flatMap((list) => list.value?.cutShort ?? [])),
  );
}

/**
 * @param {Reference[]} references - One side of the graph.
 * @param {"from" | "to"} end - Which end of each is on that side.
 * @returns {{ nodes: Node[], height: number }} Them in a column, whose middle is at 0.
 */
function stack(references, end) {
  let height = -NODE_GAP;
  const nodes = references.map((reference) => {
    const endpoint = reference[end];
    const own = endpoint.cause === null ? NODE_HEIGHT : NODE_WITH_CAUSE_HEIGHT;
    height += NODE_GAP + own;
    const role = ROLES.get(`${end} ${reference.kind}`) ?? reference.kind;
    return { reference, endpoint, role, middle: height - own / 2, height: own };
  });
  return { nodes: nodes.map((placed) => ({ ...placed, middle: placed.middle - height / 2 })), height };
}

/**
 * @param {Node} node - The far end of a reference.
 * @returns {View} Its box.
 */
function node({ reference: { kind, label }, endpoint, role, height }) {
  return h(
    "a.node",
    { href: addressOf(endpoint), class: `by-${kind} ${endpoint.state}`, style: { height: `${height}px` } },
    h("span.endpoint", {}, ...endpointName(endpoint)),
    h("span.via", { title: label }, h("span.kind", {}, role), h("bdi", {}, label)),
    cause(endpoint),
  );
}

/**
 * @param {Node[]} nodes - One side of the graph.
 * @param {number} height - That of the whole graph.
 * @param {boolean} areIncoming - Whether they are on the left.
 * @returns {View} An arrow for each, from left to right.
 */
function edges(nodes, height, areIncoming) {
  const arrows = nodes.map(({ reference, middle }, position) => {
    const port = (position - (nodes.length - 1) / 2) * PORT_GAP;
    const [start, end] = areIncoming ? [middle, port] : [port, middle];
    const [bend, neck] = [EDGE_WIDTH / 2, EDGE_WIDTH - ARROW_LENGTH];
    return h(
      "g",
      { class: `by-${reference.kind} ${reference.to.state}` },
      h("path.line", { d: `M0 ${start} C${bend} ${start} ${bend - ARROW_LENGTH} ${end} ${neck} ${end}` }),
      h("path.head", { d: `M${EDGE_WIDTH} ${end} l${-ARROW_LENGTH} -3.5 v7 z` }),
    );
  });
  const viewBox = `0 ${-height / 2} ${EDGE_WIDTH} ${height}`;
  return h("svg.edges", { width: EDGE_WIDTH, height, viewBox, "aria-hidden": true }, ...arrows);
}
