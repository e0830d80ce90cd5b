import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Utf8Decoder } from "../../src/base/system/streams/lines.ts";
import { seeded } from "../support/property.ts";

const line = fc.record({
  text: fc.string({ unit: fc.constantFrom("a", "é", "\ufffd", "😀") }),
  isLatin1: fc.boolean(),
});

test("only the lines in another encoding are marked, wherever the stream is cut", () => {
  const property = fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, size) => {
    const bytes = Buffer.concat(
      lines.flatMap(({ text, isLatin1 }) => [Buffer.from(text), Buffer.from(isLatin1 ? "é\n" : "\n", "latin1")]),
    );
    const decoder = new Utf8Decoder();
    let decoded = "";
    for (let at = 0; at < bytes.length; at += size) decoded += decoder.decode(bytes.subarray(at, at + size));
    const read = decoded.split("\n").slice(0, -1);
    expect(read.map((text) => (text.isWellFormed() ? text : "marked"))).toEqual(
      lines.map(({ text, isLatin1 }) => (isLatin1 ? "marked" : text)),
    );
  });
  fc.assert(property, seeded());
});
