// Numbers as people read them.

const wholeNumbers = new Intl.NumberFormat("en");
const fourDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

function whole(number) {
  return wholeNumbers.format(number);
}

function short(number) {
  return fourDigits.format(number);
}

function count(number, noun) {
  return `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
}

function duration(ms) {
  return ms < 1000 ? `${short(ms)} ms` : `${short(ms / 1000)} s`;
}

// Exact, since two bids may differ by one wei.
function ether(wei) {
  const digits = wei.padStart(19, "0");
  return `${digits.slice(0, -18)}.${digits.slice(-18)}`.replace(/\.?0*$/, "") + " ETH";
}

function utc(timestamp) {
  return timestamp.replace("T", " ").replace(/(\.\d+)?Z$/, " UTC");
}

function percent(part, total) {
  return `${total > 0 ? (100 * part) / total : 0}%`;
}
