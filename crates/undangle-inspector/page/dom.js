// Views are plain data, and this brings the document in line with them. A string only ever becomes
// a text node or an attribute's value, so nothing that a game names is read as markup.

/**
 * Attributes, and besides them: `on…` handlers; `style`, an object; `key`, which tells an element
 * from its siblings; and `created`, which is called once the element is in the document.
 * @typedef {Record<string, unknown> & { key?: unknown, created?: (element: any) => void }} Props
 */
/** @typedef {{ tag: string, props: Props, children: Child[] }} View */
/** @typedef {View | string | false | null | undefined} Child */

const SVG = "http://www.w3.org/2000/svg";
const TEXT = "#text";

/** @type {WeakMap<Node, { id: string, props: Props }>} */
const shown = new WeakMap();

/**
 * Describes an element.
 * @param {string} tag - With its classes, as in `div.card.wide`.
 * @param {Props} [props] - Its attributes and handlers.
 * @param {Child[]} children - What is in it. Those that are false or missing are left out.
 * @returns {View} The description.
 */
export function h(tag, props = {}, ...children) {
  const [name = "", ...classes] = tag.split(".");
  const allClasses = [...classes, props.class].filter(Boolean).join(" ");
  return { tag: name, props: { ...props, class: allClasses || null }, children };
}

/**
 * Makes `children` the content of `parent`. Nodes that stay are kept, with their focus and selection.
 * @param {Element} parent - The element to fill.
 * @param {Child[]} children - What it is to hold.
 */
export function patch(parent, children) {
  /** @type {Map<string, View | string>} */
  const wanted = new Map();
  children.forEach((child, position) => {
    if (!child) return;
    const id = typeof child === "string" ? TEXT : `${child.tag} ${child.props.key ?? position}`;
    wanted.set(wanted.has(id) ? `${id} ${position}` : id, child);
  });

  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    const id = shown.get(node)?.id ?? "";
    if (wanted.has(id)) kept.set(id, node);
    else node.remove();
  }

  let next = parent.firstChild;
  for (const [id, child] of wanted) {
    const node = kept.get(id) ?? create(parent, child);
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);

    if (typeof child === "string") {
      if (node.data !== child) node.data = child;
      shown.set(node, { id, props: {} });
      continue;
    }
    setProps(node, shown.get(node)?.props ?? {}, child.props);
    shown.set(node, { id, props: child.props });
    patch(node, child.children);
    if (!kept.has(id)) child.props.created?.(node);
  }
}

/**
 * @param {Element} parent - Where it will go.
 * @param {View | string} child - What it will show.
 * @returns {Node} An empty node.
 */
function create(parent, child) {
  if (typeof child === "string") return document.createTextNode("");
  const isDrawing = child.tag === "svg" || parent instanceof SVGElement;
  return isDrawing ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

/**
 * @param {HTMLElement} element - The element to change.
 * @param {Props} before - What it was given last time.
 * @param {Props} after - What it is given now.
 */
function setProps(element, before, after) {
  for (const name of Object.keys({ ...before, ...after })) {
    const value = after[name];
    if (name === "key" || name === "created" || value === before[name]) continue;
    if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (name === "style") Object.assign(element.style, value);
    else if (value === false || value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
}
