// The values of an entity's components, or of the world's resources and storage, and editing them.

/** @import { Child, View } from "../dom.js" */
/** @import { Live } from "../live.js" */
/** @import { Card, Field } from "../protocol.js" */

import { h } from "../dom.js";
import { act, live, redrawing } from "../live.js";
import { cause, cutShortNote, heading, Paging, endpointLink } from "./parts.js";

const PAGE_SIZE = 25;
const DECIMALS = 4;

/** @type {string | null} The entity that is shown; null for the world. */
let entity = null;
/** @type {Map<string, { paging: Paging, filter: string }>} By card, for those that have more than one page. */
const places = new Map();
/** @type {{ subject: string, path: string, error?: string } | null} */
let editing = null;

/** @returns {Child[]} The page of what belongs to no entity. */
export function worldPage() {
  return [
    heading(
      "World",
      "Resources and script storage. Click a value to change it, or choose an entity on the left.",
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
    editing = null;
    places.clear();
  }
  const pages = Object.fromEntries(
    [...places].map(([id, { paging, filter }]) => [id, { skip: paging.skip, filter }]),
  );
  /** @type {Live<Card[]>} */
  const { value: all, error } = live(`values of ${entity}`, {
    ask: "values",
    entity,
    pages,
    take: PAGE_SIZE,
  });
  const note = all ? all.length === 0 && whenEmpty : error;
  return h("div.cards", {}, ...(all ?? []).map(card), note && h("p.empty", {}, note));
}

/**
 * @param {Card} content - A component or a resource.
 * @returns {View} Its card.
 */
function card({ id, name, fields, has_more, is_cut_short }) {
  if (has_more && !places.has(id)) places.set(id, { paging: new Paging(PAGE_SIZE), filter: "" });
  const place = places.get(id);
  const rows = fields.map((field) =>
    h(
      "div.field",
      { key: field.path },
      h("dt", { title: field.path }, field.path || "value"),
      value(id, field),
    ),
  );
  return h(
    "section.card",
    { key: id, "aria-label": name },
    h(
      "div.caption",
      {},
      h("h3", { title: name }, name),
      place && filterBox(place),
      place?.paging.buttons(has_more),
    ),
    rows.length > 0 && h("dl", {}, ...rows),
    is_cut_short && cutShortNote([name]),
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
 * @returns {View} Its value, or the editor of it.
 */
function value(subject, field) {
  const { path, kind, text, editable, target } = field;
  if (target) return h("dd", {}, endpointLink(target), cause(target));
  if (!editable) return h("dd", {}, h("span.value", { class: kind }, display(field)));
  if (editing?.subject === subject && editing.path === path) return editor(editing, text);

  const onclick = redrawing(async () => {
    if (kind !== "bool") return void (editing = { subject, path });
    const error = await act({ ask: "edit", entity, subject, path, text: String(text !== "true") });
    editing = error ? { subject, path, error } : null;
  });
  return h(
    "dd",
    {},
    h("button.value", { class: kind, title: text, "aria-label": `Edit ${path}`, onclick }, display(field)),
  );
}

/**
 * @param {Field} field - A field that is no reference.
 * @returns {string} Its value as it is shown while not being edited.
 */
function display({ kind, text }) {
  if (kind === "text") return JSON.stringify(text);
  const isLongFraction = kind === "float" && /\.\d{5,}$/.test(text) && Math.abs(Number(text)) >= 0.01;
  return isLongFraction ? Number(text).toFixed(DECIMALS) : text;
}

/**
 * @param {{ subject: string, path: string, error?: string }} edit - What is being edited.
 * @param {string} text - Its present value.
 * @returns {View} A box that Enter applies, and that Escape or a click elsewhere closes.
 */
function editor(edit, text) {
  const close = () => editing === edit && (editing = null);
  const onkeydown = redrawing(async (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Enter" || event.isComposing) return;
    edit.error = await act({
      ask: "edit",
      entity,
      subject: edit.subject,
      path: edit.path,
      text: event.target.value,
    });
    if (!edit.error) close();
  });
  /** @param {HTMLInputElement} input - The new box. */
  const created = (input) => {
    input.value = text;
    input.focus();
    input.select();
  };
  return h(
    "dd",
    {},
    h("input.value", {
      "aria-label": edit.path,
      spellcheck: "false",
      created,
      onkeydown,
      onblur: redrawing(close),
    }),
    edit.error && h("span.cause.dead", { role: "alert" }, edit.error),
  );
}
