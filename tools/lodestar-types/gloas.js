// Reads a beacon node's answers with a Gloas block or envelope, one a line, and
// prints each as @lodestar/types encodes it. Fails if that differs from the input.
import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { ssz } from "@lodestar/types";

// An address may carry a checksum in its letter case.
for (const line of readFileSync(0, "utf8").toLowerCase().trim().split("\n")) {
  const answer = JSON.parse(line);
  const type = answer.data.message.body ? ssz.gloas.SignedBeaconBlock : ssz.gloas.SignedExecutionPayloadEnvelope;
  const data = type.toJson(type.deserialize(type.serialize(type.fromJson(answer.data))));
  deepStrictEqual(data, answer.data);
  console.log(JSON.stringify({ ...answer, data }));
}
