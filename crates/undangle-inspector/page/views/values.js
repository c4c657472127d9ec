// The values of an entity's components, or of the world's resources and storage.

/** @import { Child, View } from "../dom.js" */
/** @import { Live } from "../live.js" */
/** @import { Card, Field } from "../protocol.js" */

import { h } from "../dom.js";
import { live, redrawing } from "../live.js";
import { closeEditor, editableValue } from "./editor.js";
import { cause, cutShortNote, heading, Paging, endpointLink } from "./parts.js";

const PAGE_SIZE = 25;

/** @type {string | null} The entity that is shown; null for the world. */
let entity = null;
/** @type {Map<string, { paging: Paging, filter: string }>} By card, for those that have more than one page. */
const places = new Map();

/** @returns {Child[]} The page of what belongs to no entity. */
export function worldPage() {
  return [
    heading(
      "World",
      "Resources and script storage. Click a value to change it, or choose an entity from the list.",
    ),
    cards(null, "This world has no reflected resources and no script storage."),
  ];
}

/**
 * @param {string | null} owner - An entity's handle, or null for the world.
 * @param {string} whenEmpty - What to say if it has nothing.
 * @returns {View} A card for each of its components or resources.
 */
export function cards(owner, whenEmpty) {
  if (entity !== owner) {
    entity = owner;
    closeEditor();
    places.clear();
  }
  const pages = Object.fromEntries(
    [...places].map(([id, { paging, filter }]) => [id, { skip: paging.skip, filter }]),
  );
  /** @type {Live<Card[]>} */
  const answer = live(`values of ${entity}`, { ask: "values", entity, pages, take: PAGE_SIZE });
  const { value: all, error, isPending } = answer;
  if (!isPending) all?.forEach(keepPlace);
  const note = all ? all.length === 0 && whenEmpty : error && `Not known: ${error}.`;
  const props = { "aria-busy": String(isPending) };
  return h("div.cards", props, ...(all ?? []).map(card), note && h("p.empty", {}, note));
}

/**
 * Notes which page of a long card the game has given. That is its last, if it has shrunk.
 * @param {Card} content - A component or a resource.
 */
function keepPlace({ id, skip, total }) {
  const place = places.get(id);
  if (place) place.paging.skip = skip;
  else if (total > PAGE_SIZE) places.set(id, { paging: new Paging(PAGE_SIZE), filter: "" });
}

/**
 * @param {Card} content - A component or a resource.
 * @returns {View} Its card.
 */
function card({ id, name, fields, total, is_cut_short }) {
  const place = places.get(id);
  const list = { rows: fields, total, progress: null, cutShort: is_cut_short ? [name] : [] };
  return h(
    "section.card",
    { key: id, "aria-label": name },
    h("div.caption", {}, h("h3", { title: name }, name)),
    place && h("div.caption", {}, filterBox(place), place.paging.bar({ value: list })),
    fields.length > 0 && h("dl", {}, ...fields.map((field) => row(id, field))),
    place?.filter && total === 0 && h("p.empty", {}, "No field matches."),
    cutShortNote(list.cutShort),
  );
}

/**
 * @param {{ paging: Paging, filter: string }} place - What a long card shows.
 * @returns {View} A box that narrows it to the fields whose path has some text in it.
 */
function filterBox(place) {
  const oninput = redrawing((event) => {
    place.filter = event.target.value;
    place.paging.skip = 0;
  });
  /** @param {HTMLInputElement} input - The new box. */
  const created = (input) => (input.value = place.filter);
  return h("input.filter", {
    placeholder: "Filter",
    "aria-label": "Filter",
    maxlength: 200,
    created,
    oninput,
  });
}

/**
 * @param {string} subject - The id of what the field is in.
 * @param {Field} field - A field.
 * @returns {View} Its path and its value.
 */
function row(subject, field) {
  const { path, target } = field;
  const value = target
    ? [endpointLink(target), cause(target)]
    : editableValue({ entity, subject, path }, field);
  return h("div.field", { key: path }, h("dt", { title: path }, path || "value"), h("dd", {}, ...value));
}
