import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { LineBuffer, LineSplitter, splitLines } from "../../src/base/system/streams/lines.ts";
import { seeded } from "../support/property.ts";

/** The lines and overflows that these pieces give, in order. */
function eventsOf(pieces, ends, bytes = Infinity) {
  const events = [];
  const buffer = new LineBuffer({
    ends,
    onLines: (text) => events.push(...splitLines(text, ends)),
    limit: { bytes, onOverflow: () => events.push("OVERFLOW") },
  });
  for (const piece of pieces) buffer.push(piece);
  return [...events, ...splitLines(buffer.unfinished, ends)];
}

test.each(["lf", "any"])("with %s ends, where the pieces are cut makes no difference", (ends) => {
  const piece = fc.string({ unit: fc.constantFrom("a", "é", "\r", "\n"), maxLength: 4 });
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      expect(eventsOf(pieces, ends)).toEqual(splitLines(pieces.join(""), ends));
    }),
    seeded(1000),
  );
});

test("CR, LF and CRLF each end one line where any end counts", () => {
  expect(eventsOf(["a\rb\nc\r", "\n\rd"], "any")).toEqual(["a", "b", "c", "", "d"]);
});

test("a CR is text where only LF counts", () => {
  expect(eventsOf(["a\rb\r\n"], "lf")).toEqual(["a\rb\r"]);
});

describe("the limit", () => {
  test("does not count a line's end", () => {
    expect(eventsOf(["ab", "cd\r", "ef", "gh\r", "\n"], "any", 4)).toEqual(["abcd", "efgh"]);
  });

  test("counts bytes, up to the piece that ends the line", () => {
    expect(eventsOf(["éé", "a\n"], "lf", 4)).toEqual(["OVERFLOW", ""]);
  });

  test("is reported once, and spares the lines around it", () => {
    expect(eventsOf(["a\nbbb", "bbb", "bbbbbb", "b\nc\n"], "lf", 4)).toEqual(["a", "OVERFLOW", "", "c"]);
  });
});

describe("bytes from a server", () => {
  const linesOf = (feed) => {
    const lines = [];
    feed(new LineSplitter((line) => lines.push(line), expect.unreachable));
    return lines;
  };

  test("may be cut inside a character", () => {
    const bytes = Buffer.from("é😀\n");
    const lines = linesOf((splitter) => {
      splitter.push(bytes.subarray(0, 4));
      splitter.push(bytes.subarray(4));
    });
    expect(lines).toEqual(["é😀"]);
  });

  test("that were dropped do not spoil the next line", () => {
    const lines = linesOf((splitter) => {
      splitter.push(Buffer.from("{}"));
      splitter.drop();
      splitter.push(Buffer.from("next\n"));
    });
    expect(lines).toEqual(["next"]);
  });
});
