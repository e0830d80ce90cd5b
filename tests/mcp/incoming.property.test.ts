import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { LineSplitter } from "../../src/base/system/streams/lines.ts";
import { readIncoming, responseIn } from "../../src/mcp/transport/incoming.ts";
import { seeded } from "../support/property.ts";

test("lines come out the same however the bytes are cut", () => {
  const lines = fc.array(fc.string({ unit: "grapheme" }).map((line) => line.replaceAll("\n", "")));
  fc.assert(
    fc.property(lines, fc.integer({ min: 1, max: 40 }), (sent, size) => {
      const received = [];
      const reader = new LineSplitter((line) => received.push(line), expect.unreachable);
      const bytes = Buffer.from(sent.map((line) => `${line}\n`).join(""));
      for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
      expect(received).toEqual(sent);
    }),
    seeded(),
  );
});

test("a response that is cut short is never taken for a result", () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(), (result, at) => {
      const whole = JSON.stringify({ jsonrpc: "2.0", id: 1, result });
      expect(responseIn(readIncoming(whole).message).kind).toBe("result");
      expect(readIncoming(whole.slice(0, at % whole.length)).kind).not.toBe("message");
    }),
    seeded(),
  );
});
