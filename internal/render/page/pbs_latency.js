// How long the relays took.

function latencySection({ latencies, max_latency_ms: limit }) {
  return (
    latencies.length > 0 &&
    section(
      "Latency",
      hint(
        `Requests by their time in ms, from the sidecar's metrics. Those over ${short(limit)} ms, where the p95 warns, are marked.`,
      ),
      el(
        "div",
        { class: "histograms" },
        latencies.map((histogram) => histogramPlot(histogram, limit)),
      ),
    )
  );
}

function histogramPlot({ relay, endpoint, buckets, beyond }, limit) {
  const last = buckets.at(-1)?.up_to_ms ?? 0;
  const compact = (ms) => (ms < 1000 ? short(ms) : `${short(ms / 1000)}k`);
  const bars = buckets.map((bucket, i) => ({
    label: compact(bucket.up_to_ms),
    over: buckets[i - 1]?.up_to_ms ?? 0,
    requests: bucket.count,
  }));
  bars.push({ label: "more", over: last, requests: beyond });
  const most = Math.max(...bars.map((bar) => bar.requests));
  const total = bars.reduce((sum, bar) => sum + bar.requests, 0);
  const column = ({ label, over, requests }) =>
    el(
      "div",
      { class: over >= limit ? "slow" : "" },
      el(
        "div",
        { class: "shaft" },
        requests > 0 && el("span", { "data-count": whole(requests), style: { height: percent(requests, most) } }),
      ),
      label,
    );
  return el(
    "figure",
    { class: "card" },
    el(
      "figcaption",
      {},
      el("strong", {}, relay),
      ` ${endpoint} `,
      el("span", { class: "hint" }, count(total, "request")),
    ),
    el("div", { class: "histogram" }, bars.map(column)),
  );
}
