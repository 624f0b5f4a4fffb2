// Builds elements. Text only ever enters the page as text nodes, never as HTML.

export function el(tag, className, attributes = {}, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = classes(className);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null && value !== false && value !== "") node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function classes(names) {
  return names.split(" ").filter(Boolean).map((name) => `lx-${name}`).join(" ");
}

export function plain(content) {
  return content.map((piece) => piece.text ?? piece).join("");
}

export function clamp(value, lowest, highest) {
  return Math.max(lowest, Math.min(value, highest));
}

export function copy(text) {
  // The clipboard API is absent on pages served over plain HTTP; the copy event works everywhere.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  window.addEventListener("copy", fill, true);
  document.execCommand("copy");
  window.removeEventListener("copy", fill, true);
}

// Moves only what is out of place, so that an element keeps its focus and scroll position.
export function setChildren(parent, nodes) {
  for (const child of [...parent.children]) if (!nodes.includes(child)) child.remove();
  nodes.forEach((node, at) => {
    if (parent.children[at] !== node) parent.insertBefore(node, parent.children[at] ?? null);
  });
}
