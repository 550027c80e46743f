// The page is whole without this script, which adds folding, the slider and the arguments.
// A notebook runs it once for each output, so it takes only the views that are not yet live.
for (const view of document.querySelectorAll(".disrpt:not(.live)")) {
  view.classList.add("live");
  const all = (selector) => [...view.querySelectorAll(selector)];
  const [slider] = all("input"), [grid] = all(".grid");
  const units = all(".unit"), arcs = all(".arc");
  const nodes = all(".node").map((box) => ({
    box,
    button: box.querySelector("button"),
    line: box.querySelector("line"),
    first: box.style.gridColumnStart - 1,
    end: box.style.gridColumnEnd - 1,
    head: box.dataset.head - 1,
  }));
  for (const node of nodes) node.parent = nodes[node.box.dataset.parent];
  const spans = nodes.filter((node) => node.button);
  const isFolded = (node) => node.button?.getAttribute("aria-expanded") === "false";
  const isDrawn = (node) => node.width > 0 && !node.isAlone;

  // The slider hides the less nuclear units, and a folded span keeps only its main unit.
  function shownUnits() {
    const shown = units.map((unit) => !slider || +unit.dataset.step <= slider.valueAsNumber);
    let done = 0;
    for (const node of spans.filter(isFolded)) {
      for (let unit = Math.max(done, node.first); unit < node.end; unit++) {
        shown[unit] &&= unit === node.head;
      }
      done = Math.max(done, node.end);
    }
    return shown;
  }

  function draw() {
    const shown = shownUnits(), before = [0];
    units.forEach((unit, index) => {
      unit.hidden = !shown[index];
      before.push(before[index] + shown[index]);
    });
    for (const arc of arcs) {
      arc.hidden = !shown[arc.style.gridRowStart - 1] || !shown[arc.style.gridRowEnd - 1];
    }
    if (slider) {
      slider.nextElementSibling.value = before.at(-1) + " of " + units.length + " units";
    }
    if (grid) drawTree(shown, before);
  }

  function drawTree(shown, before) {
    let levels = 1;
    for (const node of nodes) {
      const { box, parent } = node;
      node.start = before[node.first];
      node.width = before[node.end] - node.start;
      box.hidden = !node.width;
      if (box.hidden) continue;
      // The only child that is left takes its parent's place.
      node.isAlone = node.width === parent?.width;
      node.level = (parent?.level ?? 0) + !node.isAlone;
      levels = Math.max(levels, node.level);
      box.classList.toggle("alone", node.isAlone);
      box.style.gridRowStart = node.level;
      const middle = parent && parent.start + parent.width / 2;
      node.line?.setAttribute("x2", (100 * (middle - node.start)) / node.width + "%");
    }
    const columns = shown.map((isShown) => (isShown ? "var(--column)" : "0px"));
    grid.style.gridTemplate = "repeat(" + levels + ", var(--level)) auto / " + columns.join(" ");
    if (!isDrawn(current)) makeCurrent(spans[0]);
  }

  // A tree has one stop for the Tab key, and the arrow keys move it.
  let current = spans[0];
  function makeCurrent(node) {
    current.button.tabIndex = -1;
    (current = node).button.tabIndex = 0;
  }

  function move(event) {
    const drawn = spans.filter((node) => !node.box.matches("[hidden], .alone"));
    const place = drawn.indexOf(current), onward = grid.parentNode.dir === "rtl" ? -1 : 1;
    const targets = {
      ArrowUp: drawn.slice(0, place).findLast((node) => node.end >= current.end),
      ArrowDown: drawn[place + 1],
      ArrowRight: drawn[place + onward],
      ArrowLeft: drawn[place - onward],
      Home: drawn[0],
      End: drawn.at(-1),
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    event.stopPropagation(); // a notebook would go to another cell
    targets[event.key]?.button.focus();
  }

  for (const node of spans) {
    const { button } = node;
    button.disabled = false;
    button.onfocus = () => makeCurrent(node);
    button.onkeydown = move;
    button.onclick = () => {
      button.setAttribute("aria-expanded", isFolded(node));
      draw();
      button.scrollIntoView({ block: "nearest", inline: "nearest" });
    };
  }
  if (current) makeCurrent(current);

  const pieces = all("[data-at]");
  function showArguments(mark) {
    for (const name of ["arg1", "arg2"]) {
      const ranges = mark?.dataset[name].match(/\d+-\d+/g)?.map((range) => range.split("-")) ?? [];
      for (const piece of pieces) {
        const at = +piece.dataset.at;
        piece.classList.toggle(name, ranges.some(([start, end]) => +start <= at && at < +end));
      }
    }
  }
  for (const mark of all("mark[data-arg1]")) {
    mark.onmouseenter = mark.onfocus = () => showArguments(mark);
    mark.onblur = () => showArguments(null);
    mark.onmouseleave = () => showArguments(view.querySelector("mark:focus"));
  }

  for (const part of all(".slider, .hints")) part.hidden = false;
  if (slider) slider.oninput = draw;
}
