// Plots over slots, in SVG. A series is one path, so a day of slots stays quick.

const plotArea = { height: 240, left: 52, top: 24, bottom: 24, faultLane: 7 };

// Series differ in shape as well as in colour.
const shapes = [
  (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  (r) => `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r}l${-1.3 * r} ${1.3 * r}l${-1.3 * r} ${-1.3 * r}z`,
  (r) => `m${-r} ${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
  (r) => `m0 ${-1.2 * r}l${1.2 * r} ${2.2 * r}h${-2.4 * r}z`,
];
const seriesColours = 5;

function marks(series, points, radius) {
  const shape = shapes[series % shapes.length](radius);
  return svg("path", {
    class: `mark series-${series % seriesColours}`,
    d: points.map(([x, y]) => `M${x.toFixed(1)} ${y.toFixed(1)}${shape}`).join(""),
  });
}

// roundStep is 1, 2 or 5 times a power of ten.
function roundStep(atLeast) {
  const power = 10 ** Math.floor(Math.log10(atLeast));
  return [1, 2, 5, 10].find((factor) => factor * power >= atLeast) * power;
}

function ticks(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

// Each series, and the bars behind them, is {name, points: [[slot, value]]}.
function slotPlot(plot) {
  const { title, series, bars, pipeline } = plot;
  const key = (name, sample) => el("span", {}, svg("svg", { class: "key", viewBox: "0 0 14 14" }, sample), name);
  const holder = el("div", { class: "plot", style: { height: `${plotArea.height}px` } });
  // A plot is drawn at the width that it has, so that its labels keep their size.
  const resized = ([{ contentRect }]) => contentRect.width > 0 && fill(holder, drawPlot(plot, contentRect.width));
  new ResizeObserver(resized).observe(holder);
  return el(
    "figure",
    { class: "card" },
    el(
      "figcaption",
      { class: "legend" },
      el("strong", {}, title),
      series.map(({ name }, i) => key(name, marks(i, [[7, 7]], 5))),
      bars.points.length > 0 && key(bars.name, svg("path", { class: "column", d: "M0 0h14v14h-14z" })),
      letteredFaults(pipeline).map((fault) => el("span", {}, faultMark(fault), fault.title)),
    ),
    holder,
  );
}

function drawPlot({ title, unit, pipeline, series, bars }, width) {
  const { height, left, top, faultLane } = plotArea;
  const [slots, faults] = [pipeline.slots, letteredFaults(pipeline)];
  const lanes = Math.min(faults.length, 8);
  const bottom = plotArea.bottom + lanes * faultLane;
  const [first, last] = [slots[0].number, slots.at(-1).number];
  const right = 8 + 4 * String(last).length; // Room for half of a slot's number.
  const highest =
    [...series, bars].flatMap(({ points }) => points).reduce((most, [, value]) => Math.max(most, value), 0) || 1;
  const step = roundStep(highest / 4);
  const ceiling = Math.ceil(highest / step) * step;
  const slotWidth = (width - left - right) / (last - first + 1);
  const x = (slot) => left + (slot - first + 0.5) * slotWidth;
  const y = (value) => top + (1 - value / ceiling) * (height - top - bottom);
  const columns = (look, points, share) =>
    svg("path", {
      class: look,
      d: points
        .map(
          ([slot, value]) => `M${x(slot) - (share * slotWidth) / 2} ${y(0)}V${y(value)}h${share * slotWidth}V${y(0)}z`,
        )
        .join(""),
    });
  // Series stand side by side in a slot, so that a tie hides none.
  const offset = (i) => ((i + 0.5) / series.length - 0.5) * 0.6 * slotWidth;
  const labels = (width - left - right) / (30 + 12 * String(last).length);
  const faultLine = (fault, i) =>
    svg("path", {
      class: fault.look,
      d: `M${x(fault.first) - slotWidth / 2} ${y(0) + (1 + (i % lanes)) * faultLane}H${x(fault.last) + slotWidth / 2}`,
    });
  return svg(
    "svg",
    { width, height, role: "img", "aria-label": title },
    faults.map(faultLine),
    ticks(0, ceiling, step).map((value) => [
      svg("path", { class: "grid", d: `M${left} ${y(value)}H${width - right}` }),
      svg("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, short(value)),
    ]),
    svg("text", { x: left - 8, y: 11, "text-anchor": "end" }, unit),
    svg("text", { x: 0, y: height - 4 }, "slot"),
    ticks(first, last, roundStep(Math.max(1, (last - first) / labels))).map((slot) =>
      svg("text", { x: x(slot), y: height - 4, "text-anchor": "middle" }, slot),
    ),
    columns("column", bars.points, slotWidth > 4 ? 0.8 : 1),
    series.map(({ points }, i) =>
      marks(
        i,
        points.map(([slot, value]) => [x(slot) + offset(i), y(value)]),
        Math.max(1.2, Math.min(4.5, slotWidth / 4)),
      ),
    ),
  );
}
