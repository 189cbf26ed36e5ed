// Reads messages as assay encodes and hashes them, and fails unless
// @lodestar/types gets the same from each encoding.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { ssz } from "@lodestar/types";

const hex = (bytes) => "0x" + Buffer.from(bytes).toString("hex");
const bytes = (text) => Uint8Array.from(Buffer.from(text.slice(2), "hex"));
// An address may carry a checksum in its letter case.
const lower = (json) => JSON.parse(JSON.stringify(json).toLowerCase());

function signingRoot(type, value, { domainType, forkVersion, validatorsRoot }) {
  if (value.signedBlock) [type, value] = [type.fields.signedBlock, value.signedBlock];
  const fork = ssz.phase0.ForkData.hashTreeRoot({ currentVersion: bytes(forkVersion), genesisValidatorsRoot: bytes(validatorsRoot) });
  const domain = Uint8Array.from([...bytes(domainType), ...fork.slice(0, 28)]);
  return ssz.phase0.SigningData.hashTreeRoot({ objectRoot: type.fields.message.hashTreeRoot(value.message), domain });
}

const specimens = JSON.parse(readFileSync(0, "utf8"));
for (const ours of specimens) {
  const expect = (what, holds) => {
    if (!holds) throw new Error(`${ours.fork}.${ours.type}: ${what} differs`);
  };
  const type = ssz[ours.fork][ours.type];
  const value = type.deserialize(bytes(ours.ssz));
  expect("SSZ", hex(type.serialize(type.fromJson(ours.json))) === ours.ssz);
  expect("JSON", isDeepStrictEqual(lower(type.toJson(value)), lower(ours.json)));
  expect("root", hex(type.hashTreeRoot(value)) === ours.root);
  if (ours.signed) expect("signing root", hex(signingRoot(type, value, ours.signed)) === ours.signed.root);
}
console.log(`${specimens.length} agree`);
