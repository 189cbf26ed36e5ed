// The frame: which view is shown, the links to its sections, and the theme.

function show(...content) {
  const main = fill(document.querySelector("main"), content);
  const links = [...main.querySelectorAll("section")].map((part) =>
    el("a", { href: `#${part.id}` }, part.firstChild.textContent),
  );
  fill(document.querySelector("nav"), links, action("Light / dark", switchTheme, { id: "theme" }));
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

function errorsOf(report) {
  return callout(
    "ERROR",
    "Part of the run did not happen",
    (report.errors ?? []).map((error) => `${error.source}: ${error.detail}`),
  );
}

addEventListener("DOMContentLoaded", () => {
  const source = document.getElementById("data");
  const { batch, runs, diff } = JSON.parse(source.textContent);
  source.remove();
  if (diff) showDiff(diff);
  else if (batch) showBatch(batch, runs);
  else if (runs[0].tests) showWirex(runs[0]);
  else show(pbsView(runs[0]));
});
