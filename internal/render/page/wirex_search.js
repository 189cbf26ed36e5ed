// The list of all tests, with its search and filters.

function testSearch(kinds, tests, link) {
  const results = el("div", {});
  const status = el("p", { class: "hint", role: "status" });
  const query = el("input", {
    type: "search",
    placeholder: "Search names and errors ( / )",
    "aria-label": "Search names and errors",
    input: update,
  });
  const filters = ["result", "client", "fork", "cause"].map((key) => {
    const values = distinct(kinds.map((kind) => kind[key]).filter(Boolean));
    const options = [`Any ${key}`, ...values.map((value) => (key === "result" ? testResults[value] : value))];
    return {
      key,
      values,
      select: el(
        "select",
        { name: key, "aria-label": key, change: update },
        options.map((text) => el("option", {}, text)),
      ),
    };
  });
  const columns = [
    { title: "Result", cell: testBadge },
    {
      title: "Test",
      class: "wide",
      cell: (test) => [link(test), test.explanation && hint(`${test.cause}: ${test.explanation}`)],
    },
    { title: "Client", cell: (test) => test.client },
    { title: "Fork", cell: (test) => test.fork },
    { title: "Time", class: "number", cell: (test) => duration(test.ms) },
  ];

  function update() {
    const words = query.value.toLowerCase().split(/\s+/).filter(Boolean);
    const wanted = filters
      .filter(({ select }) => select.selectedIndex > 0)
      .map(({ key, values, select }) => [key, values[select.selectedIndex - 1]]);
    // The search is over what is shown, so that a copied name finds its test.
    const holds = (test, word) =>
      (test.text ??= plain(`${test.name}-${test.client} ${test.cause} ${test.explanation}`).toLowerCase()).includes(
        word,
      );
    const found = tests.filter(
      (test) => wanted.every(([key, value]) => test[key] === value) && words.every((word) => holds(test, word)),
    );
    const byResult = Map.groupBy(found, (test) => test.result);
    fill(status, `${whole(found.length)} of ${count(tests.length, "result")}`);
    fill(
      results,
      found.length > 0 &&
        table(
          columns,
          Object.keys(testResults).flatMap((result) => byResult.get(result) ?? []),
          25,
        ),
    );
  }

  function showOnly(wanted) {
    query.value = "";
    for (const { key, values, select } of filters) select.selectedIndex = values.indexOf(wanted[key]) + 1;
    update();
    focus();
  }

  function focus() {
    view.scrollIntoView();
    query.focus();
  }

  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, dialog")) return;
    event.preventDefault();
    focus();
  });
  const view = section(
    "Tests",
    el(
      "div",
      { class: "filters", role: "search" },
      query,
      filters.map(({ select }) => select),
    ),
    status,
    results,
  );
  update();
  return { section: view, showOnly };
}
