// The frame: which view is shown, the links to its sections, and the theme.

function show(...content) {
  const main = fill(document.querySelector("main"), content);
  const link = (part) =>
    action(part.firstChild.textContent, () => {
      address.replace({ at: part.id });
      part.scrollIntoView();
      part.focus();
    });
  const links = [...main.querySelectorAll("section")].map(link);
  fill(document.querySelector("nav"), links, action("Light / dark", switchTheme, { id: "theme" }));
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function errorsCallout(errors = [], title = "Errors kept a part of the run from happening") {
  return callout(
    "ERROR",
    title,
    errors.map((error) => `${error.source}: ${error.detail}`),
  );
}

function staleCallout(stale) {
  return callout("WARN", "These entries of the --expect file are out of date, and can be removed", stale);
}

addEventListener("DOMContentLoaded", () => {
  const source = document.getElementById("data");
  const { batch, runs, stale, diff } = JSON.parse(source.textContent);
  source.remove();
  if (diff) showDiff(diff);
  else if (batch) showBatch(batch, runs, stale);
  else if (runs[0].tests) showWirex(runs[0], stale);
  else show(staleCallout(stale), pbsView(runs[0]));
  if (address.get("at")) document.getElementById(address.get("at"))?.scrollIntoView();
});
