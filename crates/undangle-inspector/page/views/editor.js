// Changing the value of one field.

/** @import { Child } from "../dom.js" */
/** @import { Field } from "../protocol.js" */

import { h } from "../dom.js";
import { act, redrawing } from "../live.js";

/**
 * Where a field is.
 * @typedef {object} Place
 * @property {string | null} entity - A handle, or null for the world.
 * @property {string} subject - The id of its card.
 * @property {string} path
 */

/** @typedef {{ place: Place, original: string, error?: string }} Edit */

/** Characters that show as nothing, or as a plain space. */
const INVISIBLE = /(?! )[\p{Cc}\p{Cf}\p{Z}]/gu;

/** @type {Edit | null} */
let editing = null;

/** Closes the editor without a change. */
export function closeEditor() {
  editing = null;
}

/**
 * @param {Place} place - Where the field is.
 * @param {Field} field - A field that is no reference.
 * @returns {Child[]} Its value or, after a click on that, its editor.
 */
export function editableValue(place, field) {
  const { kind, text, editable } = field;
  if (!editable) return [h("span.value", { class: kind }, display(field))];
  if (editing?.place.subject === place.subject && editing.place.path === place.path) return editor(editing);

  const onclick = redrawing(async () => {
    if (kind !== "bool") return void (editing = { place, original: text });
    const error = await write(place, String(text !== "true"));
    editing = error ? { place, original: text, error } : null;
  });
  return [h("button.value", { class: kind, "aria-label": `Edit ${place.path}`, onclick }, display(field))];
}

/**
 * @param {Field} field - A field that is no reference.
 * @returns {string} Its exact value. A text is quoted, and what cannot be seen in it is escaped.
 */
function display({ kind, text }) {
  if (kind !== "text") return text;
  return JSON.stringify(text).replace(INVISIBLE, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
}

/**
 * @param {Place} place - A field.
 * @param {string} text - Its new value.
 * @returns {Promise<string | undefined>} Why the game has refused it, if it has.
 */
function write(place, text) {
  return act({ ask: "edit", ...place, text });
}

/**
 * @param {Edit} edit - What is being edited.
 * @returns {Child[]} A box that Enter applies, and that Escape or a click elsewhere closes.
 */
function editor(edit) {
  const close = () => editing === edit && closeEditor();
  const onkeydown = redrawing(async (event) => {
    if (event.key === "Escape") close();
    if (event.key !== "Enter" || event.isComposing) return;
    // The game may have changed the field meanwhile, and an untouched box must not undo that.
    const text = event.target.value;
    edit.error = text === edit.original ? undefined : await write(edit.place, text);
    if (!edit.error) close();
  });
  /** @param {HTMLInputElement} input - The new box. */
  const created = (input) => {
    input.value = edit.original;
    input.focus();
    input.select();
  };
  const label = edit.place.path;
  return [
    h("input.value", {
      "aria-label": label,
      spellcheck: "false",
      created,
      onkeydown,
      onblur: redrawing(close),
    }),
    edit.error && h("span.cause.dead", { role: "alert" }, edit.error),
  ];
}
