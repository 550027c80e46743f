// The text is whole without this script, which adds the links, the slider and the diagram.
function enliven(view) {
  const all = (selector) => [...view.querySelectorAll(selector)];
  const [text, panel, diagram, slider] = [".text", ".panel", ".diagram", "[type=range]"].map((s) => all(s)[0]);
  const links = JSON.parse(view.dataset.links), nodes = JSON.parse(view.dataset.nodes);
  const units = all(".unit"), rows = [], leaves = [];
  for (const unit of units) (rows[unit.dataset.row] ??= []).push(unit);
  for (const node of nodes) {
    node.children = [];
    (node.parent = nodes[node.parent])?.children.push(node);
    leaves[node.first] = node;
  }
  let chosen = units[0]?.dataset.row, top;

  // The parts of an interrupted unit are chosen and quoted together.
  const wholes = rows.map((_, row) => [row]);
  for (const { from, to } of links.filter((link) => link.label === "same-unit")) {
    const whole = [...new Set([...(wholes[from] ?? []), ...(wholes[to] ?? [])])].sort((a, b) => a - b);
    for (const row of whole) wholes[row] = whole;
  }
  const unitsOf = (row) => (wholes[row] ?? []).flatMap((part) => rows[part]);

  function quote(row, kind, onclick, parts = [row]) {
    const words = parts.map((part) => (rows[part] ?? []).map((unit) => unit.textContent).join(" ")).join(" … ");
    return made("button", { class: kind, dir: rows[row]?.[0].closest("[dir]").dir ?? "auto", onclick }, words);
  }

  function described(title, own, end, kind) {
    const entries = own.flatMap((link) => {
      for (const unit of unitsOf(link[end])) unit.classList.add(kind);
      const label = made("span", { class: "label", style: `--hue: ${link.hue}`, title: link.fine }, link.label);
      const meaning = Object.hasOwn(meanings, link.label) ? `${end === "to" ? "It" : "This"} ${meanings[link.label]} ` : "";
      const score = link.score === null ? "" : `${Math.round(100 * link.score)}%\xa0sure`;
      return [made("p", {}, label, meaning, made("small", {}, score)), quote(link[end], `quote ${kind}`, () => follow(link[end]), wholes[link[end]])];
    });
    return own.length ? [made("h2", {}, title), ...entries] : [];
  }

  function clear() {
    for (const unit of all(".unit:is(.chosen, .head, .dependent)")) unit.classList.remove("chosen", "head", "dependent");
    panel.hidden = true;
    showArguments();
  }

  // The text has one stop for the Tab key, and the arrow keys move it.
  function makeCurrent(row) {
    rows[chosen][0].tabIndex = -1;
    rows[(chosen = row)][0].tabIndex = 0;
  }

  function choose(row) {
    clear();
    makeCurrent(row);
    for (const unit of unitsOf(row)) unit.classList.add("chosen");
    const at = (end) => links.filter((link) => link.label !== "same-unit" && wholes[row].includes(link[end]));
    const outward = at("from"), inward = at("to");
    const marks = unitsOf(row).flatMap((unit) => [...unit.querySelectorAll("mark")]).map((mark) => {
      const show = () => showArguments(mark), hide = () => showArguments();
      const events = { onfocus: show, onmouseenter: show, onblur: hide, onmouseleave: hide };
      return made("button", { class: "quote", ...events }, mark.textContent, " ", made("small", {}, mark.title));
    });
    panel.replaceChildren(
      ...(nodes.length ? [made("button", { class: "action", onclick: () => showView(true) }, "Diagram")] : []),
      made("button", { class: "action", onclick: close }, "Close"),
      ...described("It supports", outward.filter((link) => !link.isEqual), "to", "head"),
      ...described("It goes with", outward.filter((link) => link.isEqual), "to", "head"),
      ...(outward.length ? [] : [made("h2", {}, "It depends on nothing else")]),
      ...described("It is supported by", inward.filter((link) => !link.isEqual), "from", "dependent"),
      ...described("It is joined by", inward.filter((link) => link.isEqual), "from", "dependent"),
      ...(marks.length ? [made("h2", {}, "Its connectives"), ...marks] : []),
    );
    panel.hidden = false;
  }

  function follow(row) {
    if (!rows[row]) return;
    if (rows[row][0].hidden) shorten((slider.value = slider.max));
    choose(row);
    rows[row][0].focus({ preventScroll: true });
    rows[row][0].scrollIntoView({ block: "nearest" });
  }

  function close() {
    rows[chosen][0].focus({ preventScroll: true });
    clear();
  }

  text.addEventListener("click", ({ target }) => target.closest(".unit") && follow(+target.closest(".unit").dataset.row));
  text.addEventListener("focusin", ({ target }) => target.matches(".unit:not(.chosen)") && choose(+target.dataset.row));
  view.addEventListener("keydown", (event) => {
    const shown = rows.flatMap((own, row) => (own[0].hidden ? [] : [row])), place = shown.indexOf(+chosen);
    const onward = event.target.closest("[dir]")?.dir === "rtl" ? -1 : 1;
    const moves = { ArrowDown: place + 1, ArrowUp: place - 1, ArrowRight: place + onward, ArrowLeft: place - onward, Home: 0, End: shown.length - 1 };
    const isOnUnit = event.target.matches(".unit");
    if (event.key === "Escape" && event.target.closest(".unit, .panel")) close();
    else if (isOnUnit && event.key === "Enter") choose(+chosen), (panel.querySelector(".quote") ?? panel.querySelector("button")).focus();
    else if (isOnUnit && event.key in moves) follow(shown[moves[event.key]]);
    else return;
    event.preventDefault();
    event.stopPropagation(); // a notebook would go to another cell
  });

  const pieces = all("[data-at]");
  function showArguments(mark) {
    for (const name of ["arg1", "arg2"]) {
      for (const piece of all(`.${name}`)) piece.classList.remove(name);
      for (const [start, end] of mark?.dataset[name].match(/\d+-\d+/g)?.map((range) => range.split("-")) ?? []) {
        for (const piece of pieces) if (+start <= +piece.dataset.at && +piece.dataset.at < +end) piece.classList.add(name);
      }
    }
  }
  text.addEventListener("mouseover", ({ target }) => showArguments(target.closest("mark")));
  text.addEventListener("mouseleave", () => showArguments());

  // Headings stay, so that one still sees where a point belongs.
  function shorten() {
    const step = slider.valueAsNumber, isWhole = slider.value === slider.max;
    for (const unit of units) unit.hidden = +unit.dataset.step > step && !unit.closest("h2, h3, h4, h5, h6");
    for (const part of text.querySelectorAll("p, li, ul, .apart")) part.hidden = !isWhole && !part.querySelector(".unit:not([hidden])");
    if (rows[chosen][0].hidden) clear(), makeCurrent(+units.find((unit) => !unit.hidden).dataset.row);
  }
  if (slider) slider.oninput = shorten;

  const [toText, toDiagram, zoomOut, zoomAll] = all(".views button, .zoom button");
  function zoom(node) {
    drawDiagram(diagram, (top = node), +chosen, (row, ...rest) => quote(row, ...rest, wholes[row]), (part) => {
      if (part.children.length) zoom(part), diagram.querySelector("button").focus();
      else showView(false), follow(part.first);
    });
    for (const button of [zoomOut, zoomAll]) button.setAttribute("aria-disabled", !top.parent);
  }

  // The largest span around the chosen unit that keeps to its paragraph.
  function paragraph() {
    const block = rows[chosen][0].parentNode, isIn = (row) => rows[row]?.[0].parentNode === block;
    let node = leaves[chosen]?.parent ?? nodes[0];
    while (node.parent && isIn(node.parent.first) && isIn(node.parent.last)) node = node.parent;
    return node;
  }

  function showView(isDrawn) {
    const start = isDrawn && (panel.hidden ? nodes[0] : paragraph());
    view.classList.toggle("drawn", isDrawn);
    diagram.hidden = zoomOut.parentNode.hidden = !isDrawn;
    toText.setAttribute("aria-pressed", !isDrawn);
    toDiagram.setAttribute("aria-pressed", isDrawn);
    if (isDrawn) zoom(start), toDiagram.focus({ preventScroll: true }), view.scrollIntoView({ block: "nearest" });
    else if (!panel.hidden) rows[chosen][0].scrollIntoView({ block: "center" });
  }
  if (nodes.length) {
    toText.onclick = () => showView(false);
    toDiagram.onclick = () => showView(true);
    zoomOut.onclick = () => zoom(top.parent ?? top);
    zoomAll.onclick = () => zoom(nodes[0]);
    addEventListener("resize", () => diagram.hidden || zoom(top));
  }

  if (units.length) makeCurrent(+chosen);
  for (const part of all(".views, .slider, .hint")) part.hidden = false;
}

// A notebook runs this once for each output, so it takes only the views that are not yet live.
for (const view of document.querySelectorAll(".disrpt article:not(.live)")) {
  view.classList.add("live");
  enliven(view);
}
for (const index of document.querySelectorAll(".disrpt nav")) index.parentNode.prepend(index);
