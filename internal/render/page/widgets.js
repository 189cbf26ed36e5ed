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

// Each column is {title, cell(item), class}.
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
      columns.map((column) => el("td", { class: column.class }, column.cell(item))),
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
