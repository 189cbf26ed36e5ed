// Messages between parties, as a sequence diagram.

// A wait this long gets a line of its own.
const notableWaitMs = 1000;

// Each party is {name, at}, with its place from 0 to 100. Each step is {ms, from, to, text}, with the
// parties themselves. A step with no "from" is a remark, and a step that is "bad" stands out.
function sequence(parties, steps) {
  const between = (a, b) => ({ marginLeft: `${Math.min(a.at, b.at)}%`, width: `${Math.abs(a.at - b.at)}%` });
  const row = (ms, content) =>
    el("div", { class: "step" }, el("span", { class: "time" }, ms !== undefined && `${ms.toFixed(1)} ms`), content);
  const remark = (text, bad) => el("div", { class: `remark ${bad ? "FAIL" : ""}` }, text);
  const message = ({ from, to, text, bad, isReply }) =>
    el(
      "div",
      {
        class: `message ${from.at < to.at ? "rightward" : "leftward"} ${isReply ? "reply" : ""} ${bad ? "FAIL" : ""}`,
        style: between(from, to),
      },
      el("span", { class: "route" }, `${from.name} → ${to.name}: `),
      text,
    );
  let last = steps[0].ms;
  const rows = steps.map((step) => {
    const waited = step.ms - last;
    last = step.ms ?? last;
    return [
      waited >= notableWaitMs && row(undefined, remark(`${duration(waited)} later`)),
      row(step.ms, step.from ? message(step) : remark(step.text, step.bad)),
    ];
  });
  const placed = (look, { at }, text) =>
    el("span", { class: look, style: { left: `${at}%`, translate: `${-at}%` } }, text);
  return el(
    "div",
    { class: "sequence card" },
    el(
      "div",
      { class: "parties" },
      parties.map((party) => placed("party", party, party.name)),
    ),
    el(
      "div",
      { class: "steps" },
      parties.map((party) => placed("lifeline", party)),
      rows,
    ),
  );
}

// cut splits text at the first separator. The second part is undefined if there is none.
function cut(text, separator) {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + separator.length)];
}
