// An entity drawn between what refers to it, on the left, and what it refers to, on the right.

/** @import { View } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { Party, Reference } from "../protocol.js" */

import { h } from "../dom.js";
import { addressOf, cause, cutShortNote, emptyNote, Paging, partyName } from "./parts.js";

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

/** @typedef {{ reference: Reference, party: Party, middle: number, height: number }} Node */

let shown = { handle: "", to: new Paging(PAGE_SIZE), from: new Paging(PAGE_SIZE) };

/**
 * @param {Party} entity - The entity in the middle.
 * @returns {View} The graph.
 */
export function graph(entity) {
  const handle = entity.handle ?? "";
  if (shown.handle !== handle) shown = { handle, to: new Paging(PAGE_SIZE), from: new Paging(PAGE_SIZE) };
  /** @type {(side: "to" | "from") => Live<List<Reference>>} */
  const search = (side) =>
    shown[side].list(`${side} ${handle}`, { ask: "references", which: { [side]: handle } });
  const [incoming, outgoing] = [search("to").value, search("from").value];

  const [left, right] = [stack(incoming?.rows ?? [], "from"), stack(outgoing?.rows ?? [], "to")];
  const height = Math.max(LEAST_HEIGHT, left.height, right.height);
  return h(
    "section.graph",
    { "aria-label": "References" },
    h("div.caption.incoming", {}, h("h2", {}, "Referred to by"), shown.to.bar(incoming)),
    h("div.caption.outgoing", {}, h("h2", {}, "Refers to"), shown.from.bar(outgoing)),
    h("div.nodes.incoming", {}, ...left.nodes.map(node), emptyNote(incoming, "Nothing")),
    edges(left.nodes, height, true),
    h("div.centre", { class: entity.state }, ...partyName(entity)),
    edges(right.nodes, height, false),
    h("div.nodes.outgoing", {}, ...right.nodes.map(node), emptyNote(outgoing, "Nothing")),
    cutShortNote(incoming, outgoing),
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
    const party = reference[end];
    const own = party.cause === null ? NODE_HEIGHT : NODE_WITH_CAUSE_HEIGHT;
    height += NODE_GAP + own;
    return { reference, party, middle: height - own / 2, height: own };
  });
  return { nodes: nodes.map((placed) => ({ ...placed, middle: placed.middle - height / 2 })), height };
}

/**
 * @param {Node} node - The far end of a reference.
 * @returns {View} Its box.
 */
function node({ reference: { kind, label }, party, height }) {
  return h(
    "a.node",
    { href: addressOf(party), class: `by-${kind} ${party.state}`, style: { height: `${height}px` } },
    h("span.party", {}, ...partyName(party)),
    h("span.via", { title: label }, h("span.kind", {}, kind), h("bdi", {}, label)),
    cause(party),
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
