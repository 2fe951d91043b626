// Brings a part of the page up to date in place. Nodes that stay keep their
// focus, their selection and what was typed into them.

const keyOf = (node) => node.nodeName + " " + (node.dataset?.key ?? (node.id || node.getAttribute?.("href") || ""));

export function morph(node, fresh, keepSelected) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeType === Node.ELEMENT_NODE) {
    copyAttributes(node, fresh);
    morphChildren(node, fresh, keepSelected);
  } else if (!keepSelected || !getSelection().containsNode(node, true)) {
    node.data = fresh.data;
  }
}

function copyAttributes(element, fresh) {
  for (const name of element.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") element.removeAttribute(name); // the reader opened it
  }
  for (const { name, value } of fresh.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

function morphChildren(parent, fresh, keepSelected) {
  const unused = new Map();
  for (const child of parent.childNodes) {
    unused.get(keyOf(child))?.push(child) ?? unused.set(keyOf(child), [child]);
  }
  const wanted = [...fresh.childNodes].map((freshChild) => {
    const child = unused.get(keyOf(freshChild))?.shift();
    if (child) morph(child, freshChild, keepSelected);
    return child ?? freshChild;
  });
  for (const child of [...unused.values()].flat()) child.remove();

  // Moving a node would drop its focus, so the others move around it.
  const inUse = (child) => child.contains(document.activeElement) || child.contains(getSelection().anchorNode);
  let next = null;
  for (const child of wanted.reverse()) {
    const placed = child.parentNode === parent && child.nextSibling === next;
    if (!placed && inUse(child)) {
      while (child.nextSibling !== next) child.before(child.nextSibling);
    } else if (!placed) {
      parent.insertBefore(child, next);
    }
    next = child;
  }
}
