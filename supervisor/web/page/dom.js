// Elements are made here, from text nodes and attributes. Nothing in the page parses markup.

/**
 * An attribute that is a function is a listener, and one that is false is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string | false | ((event: any) => unknown)>} attributes Or only the class.
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
const present = (children) =>
  children.flatMap((child) => (!child ? [] : [typeof child === "string" ? new Text(child) : child]));

/** @param {Node} node */
const keyOf = (node) => node.nodeName + (node instanceof HTMLElement ? (node.dataset.key ?? "") : "");

/**
 * Makes `parent` look as if it had these children. It keeps the nodes that it can, and so the focus and the selection.
 * A kept node keeps its listeners, so one whose listeners differ needs another `data-key`, on itself or an ancestor.
 * @param {Element} parent
 * @param {...Child} children
 */
export function show(parent, ...children) {
  const spare = [...parent.childNodes];
  const keys = spare.map(keyOf);
  const wanted = present(children).map((fresh) => {
    const index = keys.indexOf(keyOf(fresh));
    if (index < 0) return fresh;
    keys.splice(index, 1);
    return update(spare.splice(index, 1)[0], fresh);
  });
  for (const old of spare) old.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} old @param {Node} fresh */
function update(old, fresh) {
  if (old === fresh) return old;
  if (old instanceof Element && fresh instanceof Element) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    show(old, ...fresh.childNodes);
  } else if (old.nodeValue !== fresh.nodeValue) {
    old.nodeValue = fresh.nodeValue;
  }
  return old;
}
