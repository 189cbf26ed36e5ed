// How long the relays took.

function latencySection({ slots, latencies, max_latency_ms: limit }) {
  const calls = slots.flatMap((slot) => slot.calls.map((call) => ({ ...call, slot: slot.number })));
  if (calls.length + latencies.length === 0) return null;
  return section(
    "Latency",
    distinct(calls.map((call) => call.endpoint)).map((endpoint) =>
      callPlot(
        endpoint,
        calls.filter((call) => call.endpoint === endpoint),
        slots,
      ),
    ),
    latencies.length > 0 && [
      hint(`Requests by their time in ms, from the sidecar's metrics. A p95 of ${short(limit)} ms or more warns.`),
      el(
        "div",
        { class: "histograms" },
        latencies.map((histogram) => histogramPlot(histogram, limit)),
      ),
    ],
  );
}

// The proposer's wait for the sidecar stands behind the relays' own times.
function callPlot(endpoint, calls, slots) {
  const points = (holds) => calls.filter(holds).map((call) => [call.slot, call.took_ms]);
  return slotPlot({
    title: endpoint,
    unit: "ms",
    slots,
    series: relaysOf(slots).map((name) => ({ name, points: points((call) => !call.to_sidecar && call.to === name) })),
    bars: { name: "the sidecar's answer", points: points((call) => call.to_sidecar) },
  });
}

function histogramPlot({ relay, endpoint, buckets, beyond }, limit) {
  const last = buckets.at(-1)?.up_to_ms ?? 0;
  const compact = (ms) => (ms < 1000 ? short(ms) : `${short(ms / 1000)}k`);
  const bars = buckets.map((bucket, i) => ({
    label: `≤${compact(bucket.up_to_ms)}`,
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
