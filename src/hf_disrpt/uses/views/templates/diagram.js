// An RST diagram of one span. It always fits its box: what has no room is folded into one column.
const COLUMN = 125, LEVEL = 58;

function made(tag, attributes, ...children) {
  const isDrawing = ["svg", "g", "path", "text", "title"].includes(tag);
  const element = isDrawing
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

// A node's children, in groups if they are more than there is room for.
function partsOf(node, room) {
  const size = Math.ceil(node.children.length / room), parts = [];
  for (let start = 0; start < node.children.length; start += size) {
    const children = node.children.slice(start, start + size);
    const group = { ...children[0], last: children.at(-1).last, children };
    parts.push(children.length > 1 ? group : children[0]);
  }
  return parts;
}

// The open nodes with their parts. The way to the chosen unit opens first, and then the largest.
function unfolded(top, room, chosen) {
  const open = new Map([[top, partsOf(top, room)]]), leaves = [...open.get(top)];
  const worth = (node) => (node.first <= chosen && chosen <= node.last ? 1e9 : node.last - node.first);
  for (;;) {
    const [node] = leaves.filter((leaf) => leaf.children.length).sort((a, b) => worth(b) - worth(a));
    if (!node || leaves.length >= room) return { open, leaves };
    open.set(node, partsOf(node, room + 1 - leaves.length));
    leaves.splice(leaves.indexOf(node), 1, ...open.get(node));
  }
}

function drawDiagram(box, top, chosen, quote, choose) {
  const width = box.clientWidth, room = Math.max(3, Math.floor(width / COLUMN));
  const { open, leaves } = unfolded(top, room, chosen), column = width / leaves.length;
  const x = (columns) => (box.dir === "rtl" ? width - columns * column : columns * column);
  const left = (node) => leaves.findIndex((leaf) => leaf.first === node.first);
  const right = (node) => leaves.findIndex((leaf) => leaf.last === node.last) + 1;
  const middle = (node) => x((left(node) + right(node)) / 2);
  const depth = (node) => 1 + Math.max(-1, ...(open.get(node) ?? []).map(depth));
  const height = depth(top) * LEVEL + 44, svg = made("svg", { height, role: "img", "aria-label": "RST diagram" });

  function link(node, d, labelX, labelY) {
    const name = made("text", { x: labelX, y: labelY }, column > 150 ? node.fine : node.label);
    const title = made("title", {}, node.fine + (node.score === null ? "" : ` (${node.score})`));
    return made("g", { style: `--hue: ${node.hue}` }, title, made("path", { d }), ...(labelX ? [name] : []));
  }

  function draw(node, y) {
    const parts = open.get(node), below = y + LEVEL, own = middle(node);
    const numbers = node.first + 1 + (node.last > node.first ? `–${node.last + 1}` : "");
    const line = `M${x(left(node) + 0.05)} ${y}H${x(right(node) - 0.05)}`;
    const nuclei = parts?.filter((part) => part.isNucleus) ?? [];
    if (!parts) svg.append(made("path", { d: `M${own} ${y + 18}V${height}`, opacity: 0.25 }));
    for (const part of parts ?? []) {
      const from = middle(part), to = middle(nuclei[0] ?? part), side = Math.sign(from - to);
      if (!part.isNucleus) {
        const arrow = `M${from} ${below}Q${(from + to) / 2} ${below - 42} ${to + 6 * side} ${below - 2}`;
        svg.append(link(part, `${arrow}l${4 * side} -8m${-4 * side} 8l${9 * side} 0`, (from + to) / 2, below - 27));
      } else if (nuclei.length > 1 && part.label) {
        svg.append(link(part, `M${own} ${y + 16}L${from} ${below}`, part === parts.at(-1) && own, y + 40));
      } else {
        svg.append(made("path", { d: `M${from} ${y}V${below}` }));
      }
      draw(part, below);
    }
    svg.append(made("path", { d: line, "stroke-width": 2 }), made("text", { x: own, y: y + 13 }, numbers));
  }

  draw(top, 16);
  const buttons = leaves.map((node) => {
    const more = node.last - node.first, isChosen = node.first <= chosen && chosen <= node.last;
    const button = quote(node.head, (more ? "folded" : "") + (isChosen ? " chosen" : ""), () => choose(node));
    if (more) button.append(made("small", { dir: "ltr" }, `and ${more} more`));
    return button;
  });
  const hint = "An arrow runs from a part to what it supports. Choose a dashed box to zoom in.";
  box.replaceChildren(made("p", { class: "hint", dir: "ltr" }, hint), svg, made("div", { class: "leaves" }, ...buttons));
}
