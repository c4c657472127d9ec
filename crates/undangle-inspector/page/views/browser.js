// The list at the side: the hierarchy or, under a search or a filter, whatever matches.

/** @import { Child, View } from "../dom.js" */
/** @import { List, Live } from "../live.js" */
/** @import { ComponentCount, EntityRow } from "../protocol.js" */

import { h } from "../dom.js";
import { live, redrawing } from "../live.js";
import { addressOf, count, emptyNote, Paging, endpointName } from "./parts.js";

const PAGE_SIZE = 50;

const paging = new Paging(PAGE_SIZE);
let text = "";
/** @type {Map<number, { component: ComponentCount, rule: "with" | "without" }>} */
const filters = new Map();
/** @type {Map<string | null, Paging>} The entities whose children are shown, by handle. */
const opened = new Map();

/**
 * @param {string} selected - The handle of the entity that is shown.
 * @param {boolean} isOutdated - Whether the game has ended, or is not answering.
 * @returns {View} The whole side of the page.
 */
export function browser(selected, isOutdated) {
  /** @type {(wanted: string) => number[]} */
  const ids = (wanted) => [...filters].filter(([, { rule }]) => rule === wanted).map(([id]) => id);
  const roots = text.trim() === "" && filters.size === 0;
  const filter = { text, with: ids("with"), without: ids("without"), roots };
  /** @type {Live<List<EntityRow>>} */
  const list = paging.list("entities", { ask: "entities", filter });

  const oninput = redrawing((event) => {
    text = event.target.value;
    paging.skip = 0;
  });
  const placeholder = "Search by name, handle or id";
  return h(
    "aside",
    { class: isOutdated && "outdated" },
    h("input", {
      id: "search",
      type: "search",
      placeholder,
      "aria-label": placeholder,
      maxlength: 200,
      oninput,
    }),
    chips(),
    h("div.caption", {}, h("h2", {}, roots ? "Hierarchy" : "Matches"), paging.bar(list)),
    h(
      "div.entities",
      { key: paging.skip, "aria-busy": String(list.isPending) },
      rows(list.value?.rows ?? [], selected, []),
      emptyNote(list, roots ? "The world is empty." : "No entity matches."),
    ),
  );
}

/** @returns {View} A button for each component, which goes from any to with to without. */
function chips() {
  /** @type {Live<ComponentCount[]>} */
  const { value: inUse = [] } = live("components", { ask: "components" });
  const components = [...inUse];
  // A filter must stay within reach when its last instance has gone.
  for (const { component } of filters.values()) {
    if (!components.some(({ id }) => id === component.id)) components.push({ ...component, count: 0 });
  }
  return h("div.chips", {}, ...components.sort((a, b) => a.name.localeCompare(b.name)).map(chip));
}

/**
 * @param {ComponentCount} component - A component.
 * @returns {View} Its button.
 */
function chip(component) {
  const rule = filters.get(component.id)?.rule;
  const onclick = redrawing(() => {
    // A second click may come before the first has been drawn.
    const present = filters.get(component.id)?.rule;
    if (present === "without") filters.delete(component.id);
    else filters.set(component.id, { component, rule: present ? "without" : "with" });
    paging.skip = 0;
  });
  const title = `${count(component.count)} have it. Click for those with it, again for those without.`;
  const props = { key: component.id, class: rule, "aria-pressed": String(Boolean(rule)), title, onclick };
  return h("button.chip", props, component.name);
}

/**
 * @param {EntityRow[]} entities - Siblings, or the matches of a search.
 * @param {string} selected - The handle of the entity that is shown.
 * @param {(string | null)[]} above - The handles of the rows that they are nested in.
 * @returns {View} Their rows.
 */
function rows(entities, selected, above) {
  const items = entities.map(({ entity, components, has_children }) => {
    const { handle } = entity;
    // Answers of different ages could make a circle of a hierarchy that has been turned round.
    const children = has_children && !above.includes(handle) && opened.get(handle);
    const onclick = redrawing(() => opened.delete(handle) || opened.set(handle, new Paging(PAGE_SIZE)));
    const expander = { onclick, "aria-label": "Children", "aria-expanded": String(Boolean(children)) };
    return h(
      "li",
      { key: handle },
      h(
        "div.row",
        { class: handle === selected && "selected" },
        has_children && h("button.expander", expander),
        h(
          "a.endpoint",
          { href: addressOf(entity) },
          ...endpointName(entity),
          h("span.summary", {}, components.join(" ")),
        ),
      ),
      ...(children ? childRows(children, selected, [...above, handle]) : []),
    );
  });
  return h("ul", {}, ...items);
}

/**
 * @param {Paging} childPaging - Which of the children to show.
 * @param {string} selected - The handle of the entity that is shown.
 * @param {(string | null)[]} above - The handles of the rows that they are nested in, their parent last.
 * @returns {Child[]} Their rows.
 */
function childRows(childPaging, selected, above) {
  const entity = above.at(-1);
  /** @type {Live<List<EntityRow>>} */
  const list = childPaging.list(`children of ${entity}`, { ask: "children", entity });
  const { rows: children = [], total = 0 } = list.value ?? {};
  return [
    rows(children, selected, above),
    total > PAGE_SIZE && childPaging.bar(list),
    emptyNote(list, "It has no children now."),
  ];
}
