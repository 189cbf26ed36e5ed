// Parts that every view uses.

function section(title, ...content) {
  return el("section", { id: title.toLowerCase().replaceAll(" ", "-"), tabindex: -1 }, el("h2", {}, title), content);
}

function hint(...content) {
  return el("p", { class: "hint" }, content);
}

function badge(result, label = result === "ERROR" ? "NO VERDICT" : result) {
  return el("span", { class: `badge ${result}` }, label);
}

function action(label, click, attributes = {}) {
  return el("button", { type: "button", class: "link", click, ...attributes }, label);
}

// facts takes [name, value] pairs, and leaves out those with no value.
function facts(pairs) {
  const given = pairs.filter(([, value]) => value === 0 || (value && value.length !== 0));
  return el(
    "dl",
    { class: "facts" },
    given.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function lines(items) {
  return items.map((item) => el("div", {}, item));
}

function logBlock(texts) {
  return el("pre", { class: "log", tabindex: 0 }, lines(texts.map((text) => text || " ")));
}

function callout(result, title, items) {
  return (
    items.length > 0 &&
    el(
      "div",
      { class: `callout ${result}` },
      el("strong", {}, title),
      list(items, (item) => el("div", {}, item), 10),
    )
  );
}

// paged draws a page of items into the holder, and gives the button for the next.
function paged(holder, items, draw, pageSize) {
  let shown = 0;
  const more = el("button", {
    type: "button",
    class: "more",
    click: () => showMore().querySelector("button, summary")?.focus(),
  });
  function showMore() {
    const drawn = items.slice(shown, (shown += pageSize)).map(draw);
    holder.append(...drawn);
    more.hidden = shown >= items.length;
    fill(more, `Show more (${whole(items.length - shown)} left)`);
    return drawn[0];
  }
  showMore();
  return more;
}

function list(items, draw, pageSize = 50) {
  const holder = el("div", { class: "list" });
  return [holder, paged(holder, items, draw, pageSize)];
}

// Each column is {title, cell(item), class}. On a narrow screen a row becomes a block, and each cell gets its title.
function table(columns, items, pageSize = 50) {
  const head = el(
    "tr",
    {},
    columns.map((column) => el("th", { scope: "col", class: column.class }, column.title)),
  );
  const body = el("tbody", {});
  const row = (item) =>
    el(
      "tr",
      {},
      columns.map((column) => el("td", { class: column.class, "data-label": column.title }, column.cell(item))),
    );
  return [
    el("div", { class: "scroll" }, el("table", {}, el("thead", {}, head), body)),
    paged(body, items, row, pageSize),
  ];
}

// A fold's content is made when it is first opened.
function fold(summary, content, open = false) {
  const body = el("div", { class: "body" }, open && content());
  const toggle = () => body.hasChildNodes() || fill(body, content());
  return el("details", { open, toggle }, el("summary", {}, summary), body);
}

function largestFirst(items, key) {
  return [...Map.groupBy(items, key)].sort(([, a], [, b]) => b.length - a.length);
}

function distinct(values) {
  return [...new Set(values)].sort();
}

// inOrder sorts values by the last of the known names that they hold. Others come at the end.
function inOrder(values, known) {
  const rank = (value) => known.findLastIndex((name) => value.toLowerCase().includes(name)) + 1 || known.length + 1;
  return values.toSorted((a, b) => rank(a) - rank(b) || b.length - a.length);
}

// The execution layer's forks, and then the consensus layer's.
const forkOrder = `frontier homestead dao eip150 tangerine eip158 spurious byzantium constantinople constantinoplefix
  petersburg istanbul berlin london glacier merge paris shanghai cancun prague osaka bpo1 bpo2 bpo3 bpo4 bpo5 amsterdam
  bellatrix capella deneb electra fulu gloas`.split(/\s+/);

// A transition such as CancunToPragueAtTime15k comes just before its later fork.
function inForkOrder(forks) {
  return inOrder(forks, forkOrder);
}
