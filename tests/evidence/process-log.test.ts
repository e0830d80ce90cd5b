import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Secrets } from "../../src/base/secrets/secrets.ts";
import { ProcessLog } from "../../src/base/system/process/log.ts";
import { seeded } from "../support/property.ts";

const bytes = (text) => Buffer.from(text);

test("two streams do not cut each other's lines or characters", () => {
  const log = new ProcessLog();
  const [out, err] = [log.open(), log.open()];
  out(bytes("key: sé").subarray(0, -1));
  err(bytes("warning\n"));
  out(bytes("ésame\n").subarray(1));
  expect(log.text).toBe("warning\nkey: sésame\n");
});

test("a line that began before a time is given whole", () => {
  const log = new ProcessLog();
  const write = log.open();
  write(bytes("old\nkey: open-"));
  const time = performance.now();
  write(bytes("sesame\n"));
  expect(log.since(time)).toBe("key: open-sesame\n");
});

test("a flood is forgotten but for its ends, and copied whole", () => {
  let copied = 0;
  const log = new ProcessLog((lines) => {
    copied += lines.length;
  });
  const write = log.open();
  for (let line = 100_000; line < 400_000; line++) write(bytes(`${line}\n`));
  expect(log.text).toMatch(/^100000\n[\d\n]{4000,5000}\n…\n[\d\n]{16000,17000}399999\n$/);
  expect(log.since(0)).toMatch(/^…\n\d{6}\n/);
  expect(log.since(0).length).toBeLessThan(600_000);
  expect(copied).toBe(2_100_000);
});

test("wherever a secret stands in base64, what is left does not decode to it", () => {
  const text = fc.string({ unit: "binary", maxLength: 12 });
  const secret = fc.string({ unit: "grapheme", minLength: 8, maxLength: 20 }).filter((value) => value.trim() !== "");
  fc.assert(
    fc.property(text, secret, text, fc.constantFrom("base64", "base64url"), (before, value, after, encoding) => {
      const secrets = new Secrets();
      secrets.add(value);
      const encoded = Buffer.from(before + value + after).toString(encoding);
      const hidden = encoded.length - secrets.maskEvidence(encoded).replaceAll("*", "").length;
      expect(hidden).toBeGreaterThanOrEqual(Math.floor((Buffer.byteLength(value) * 4) / 3) - 1);
    }),
    seeded(),
  );
});
