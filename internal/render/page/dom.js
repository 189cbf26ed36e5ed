// Elements. Every string that the page shows goes through here, as a text node.

// Control and format characters could hide text, reverse it, or forge a line.
const unprintable = /[^\P{C}\t]|[\p{Zl}\p{Zp}]/gu;

function plain(text) {
  return String(text).replace(unprintable, (character) => {
    const hex = character.codePointAt(0).toString(16);
    if (character === "\n") return "\\n";
    return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });
}

// fill sets an element's children. Lists are flattened, and empty values left out.
function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) nodes.append(child);
    else if (child || child === 0) nodes.append(plain(child));
  }
  element.replaceChildren(nodes);
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, plain(value));
  }
  return fill(element, children);
}

// An attribute that is a function listens to the event of its name.
function el(tag, attributes, ...children) {
  return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
