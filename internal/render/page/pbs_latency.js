// How long the relays took.

function latencySection(pipeline) {
  const { slots, latencies, max_latency_ms: limit } = pipeline;
  const calls = slots.flatMap((slot) => slot.calls.map((call) => ({ ...call, slot: slot.number })));
  if (calls.length + latencies.length === 0) return null;
  return section(
    "Latency",
    distinct(calls.map((call) => call.endpoint)).map((endpoint) =>
      callPlot(
        endpoint,
        calls.filter((call) => call.endpoint === endpoint),
        pipeline,
      ),
    ),
    latencies.length > 0 && [
      hint(
        `How long the relays took, by the sidecar's metrics. assay warns if the 95th percentile reaches ${duration(limit)}.`,
      ),
      el(
        "div",
        { class: "histograms" },
        latencies.map((histogram) => histogramPlot(histogram, limit)),
      ),
    ],
  );
}

// The proposer's wait for the sidecar stands behind the relays' own times.
function callPlot(endpoint, calls, pipeline) {
  const points = (holds) => calls.filter(holds).map((call) => [call.slot, call.took_ms]);
  return slotPlot({
    title: `Time to answer ${callName(endpoint)}`,
    unit: "ms",
    pipeline,
    series: relaysOf(pipeline.slots).map((name) => ({
      name,
      points: points((call) => !call.to_sidecar && call.to === name),
    })),
    bars: { name: "the sidecar", points: points((call) => call.to_sidecar) },
  });
}

function histogramPlot({ relay, endpoint, buckets, beyond }, limit) {
  const last = buckets.at(-1)?.up_to_ms ?? 0;
  const all = buckets.map((bucket, i) => ({
    label: `up to ${duration(bucket.up_to_ms)}`,
    over: buckets[i - 1]?.up_to_ms ?? 0,
    requests: bucket.count,
  }));
  all.push({ label: `over ${duration(last)}`, over: last, requests: beyond });
  const isUsed = (bar) => bar.requests > 0;
  const bars = all.slice(all.findIndex(isUsed), all.findLastIndex(isUsed) + 1);
  const total = bars.reduce((sum, bar) => sum + bar.requests, 0);
  const row = ({ label, over, requests }) => [
    el("span", {}, label),
    el(
      "div",
      { class: `bar ${over >= limit ? "WARN" : ""}` },
      requests > 0 && el("span", { style: { width: percent(requests, total) } }),
    ),
    el("span", { class: "number" }, whole(requests)),
  ];
  return el(
    "figure",
    { class: "card" },
    el(
      "figcaption",
      {},
      el("strong", {}, relay),
      ` ${callName(endpoint)} `,
      el("span", { class: "hint" }, count(total, "request")),
    ),
    el("div", { class: "histogram" }, bars.map(row)),
  );
}
