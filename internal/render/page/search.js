// A long list with a search and filters, which are kept in the address.

// The worst comes first.
const outcomes = { FAIL: "failed", WARN: "warned", KNOWN: "known to fail", PASS: "passed", SKIP: "skipped" };

// These are the words that the tables and the manual use.
const filterNames = { outcome: "result", cause: "class" };

// Each item has an outcome, and a field for each key of choices, which lists that field's values.
function searchSection({ title, noun, items, choices, columns, textOf, intro }) {
  const results = el("div", {});
  const status = el("p", { class: "hint", role: "status" });
  const keys = Object.keys(choices);
  const query = el("input", {
    type: "search",
    placeholder: "Search ids and errors (press /)",
    "aria-label": "Search ids and errors",
    input: () => address.replace({ at: view.id, q: query.value }),
  });
  const selects = keys.map((key) =>
    el(
      "select",
      {
        name: key,
        "aria-label": filterNames[key] ?? key,
        hidden: choices[key].length < 2 && key !== "outcome",
        change: ({ target }) => address.replace({ at: view.id, [key]: choices[key][target.selectedIndex - 1] }),
      },
      el("option", {}, `Any ${filterNames[key] ?? key}`),
      choices[key].map((value) => el("option", {}, key === "outcome" ? outcomes[value] : value)),
    ),
  );

  function update(text, ...values) {
    if (query.value !== text) query.value = text;
    selects.forEach((select, i) => (select.selectedIndex = choices[keys[i]].indexOf(values[i]) + 1));
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = keys.map((key, i) => [key, values[i]]).filter(([, value]) => value);
    // The search is over what is shown, so that a copied name finds its item.
    const holds = (item, word) => (item.text ??= plain(textOf(item)).toLowerCase()).includes(word);
    const found = items.filter(
      (item) => wanted.every(([key, value]) => item[key] === value) && words.every((word) => holds(item, word)),
    );
    const byOutcome = Map.groupBy(found, (item) => item.outcome);
    const ordered = Object.keys(outcomes).flatMap((outcome) => byOutcome.get(outcome) ?? []);
    const isNarrowed = words.length + wanted.length > 0;
    fill(status, `${whole(found.length)} of ${count(items.length, noun)}`);
    clear.hidden = !isNarrowed;
    fill(results, found.length > 0 && table(columns, ordered, 25));
  }

  function showOnly(wanted) {
    address.push(address.with({ at: view.id, q: "", ...Object.fromEntries(keys.map((key) => [key, wanted[key]])) }));
    focusSearch();
  }

  const clear = el("button", { type: "button", click: () => showOnly({}) }, "Show all");
  const filters = el("div", { class: "filters", role: "search" }, query, selects, clear);
  const view = section(title, intro && hint(intro), filters, status, results);
  view.classList.add("searchable");
  address.watch(["q", ...keys], update);
  return { section: view, showOnly };
}

function focusSearch() {
  document.querySelector(".searchable")?.scrollIntoView();
  document.querySelector(".searchable input")?.focus();
}

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.closest("input, dialog") || !document.querySelector(".searchable")) return;
  event.preventDefault();
  focusSearch();
});

function outcomeBadge(outcome) {
  return badge(outcome, outcome === "KNOWN" ? "KNOWN FAILURE" : outcome);
}

function presentOutcomes(items) {
  return Object.keys(outcomes).filter((outcome) => items.some((item) => item.outcome === outcome));
}

// tally is a cell of a grid. An item may stand for several, by its size. Each count leads to its items.
function tally(items, show) {
  const present = presentOutcomes(items);
  const link = (outcome) => {
    const size = items.reduce((sum, item) => sum + (item.outcome === outcome ? (item.size ?? 1) : 0), 0);
    return action(`${whole(size)} ${outcomes[outcome]}`, () => show(outcome), { class: `link ${outcome}` });
  };
  return items.length > 0 && el("div", { class: `tally ${present[0]}` }, present.map(link));
}
