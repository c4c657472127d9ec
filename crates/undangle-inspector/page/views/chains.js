// An entity's ancestors and its keepers. A long chain is shown with a gap, which opens all of it.

/** @import { Child } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { Endpoint } from "../protocol.js" */

import { h } from "../dom.js";
import { redrawing } from "../live.js";
import { emptyNote, endpointLink, Paging } from "./parts.js";

/** @typedef {"ancestors" | "keepers"} Chain */

const PAGE_SIZE = 25;
const TITLES = { ancestors: "All ancestors", keepers: "All keepers" };

/** @type {{ handle: string, chain: Chain, paging: Paging } | null} */
let opened = null;

/**
 * @param {string} handle - The entity that the chain leads to.
 * @param {Chain} chain - Which of its chains.
 * @param {Endpoint | null} link - One entity of the chain, or null for those that are left out.
 * @returns {Child} A link to it, or a button that opens and closes the whole chain.
 */
export function linkOrGap(handle, chain, link) {
  if (link) return endpointLink(link);
  const isOpen = () => opened?.handle === handle && opened.chain === chain;
  const onclick = redrawing(
    () => (opened = isOpen() ? null : { handle, chain, paging: new Paging(PAGE_SIZE) }),
  );
  const title = TITLES[chain];
  return h("button.gap", { title, "aria-label": title, "aria-expanded": String(isOpen()), onclick }, "…");
}

/**
 * @param {string} handle - The entity that is shown.
 * @returns {Child} A page of the chain that has been opened, if any has.
 */
export function openedChain(handle) {
  if (opened?.handle !== handle) return null;
  const { chain, paging } = opened;
  /** @type {Live<List<Endpoint>>} */
  const list = paging.list(`${chain} of ${handle}`, { ask: "chain", entity: handle, of: chain });
  const links = (list.value?.rows ?? []).map((link) => h("li", {}, endpointLink(link)));
  return h(
    "section.card.chain",
    { "aria-label": TITLES[chain], "aria-busy": String(list.isPending) },
    h("div.caption", {}, h("h2", {}, TITLES[chain]), paging.bar(list)),
    h("ol", { start: paging.skip + 1 }, ...links),
    emptyNote(list, "There are none now."),
  );
}
