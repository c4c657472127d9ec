// Every reference in the world whose target has gone.

/** @import { Child, View } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { Reference } from "../protocol.js" */

import { h } from "../dom.js";
import { cause, cutShortNote, emptyNote, heading, Paging, endpointLink } from "./parts.js";

const paging = new Paging(50);

/** @returns {Child[]} The page. */
export function stalePage() {
  /** @type {Live<List<Reference>>} */
  const list = paging.list("stale", { ask: "references", which: "stale" });
  const rows = (list.value?.rows ?? []).map(row);
  const titles = ["Holder", "Where", "Target", "What became of it"].map((title) => h("th", {}, title));
  return [
    heading(
      "Stale references",
      "Those whose entity has been despawned, or whose component has been removed.",
    ),
    cutShortNote(list.value?.cutShort),
    paging.bar(list),
    rows.length > 0 && h("table.stale", {}, h("thead", {}, h("tr", {}, ...titles)), h("tbody", {}, ...rows)),
    emptyNote(list, "No reference is stale."),
  ];
}

/**
 * @param {Reference} reference - A stale reference.
 * @returns {View} Its row.
 */
function row({ from, label, to }) {
  const cells = [endpointLink(from), h("code", {}, label), endpointLink(to), cause(to)];
  return h("tr", {}, ...cells.map((cell) => h("td", {}, cell)));
}
