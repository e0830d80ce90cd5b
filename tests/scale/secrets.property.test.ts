import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Disguises } from "../../src/base/secrets/disguises.ts";
import { PrefixTree } from "../../src/base/secrets/prefix-tree.ts";
import { seeded } from "../support/property.ts";

/** With so few letters, the values share beginnings, overlap and hold one another. */
const letters = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "€"), minLength, maxLength });
const values = fc.array(letters(1, 7), { maxLength: 12 });

function plainlyMasked(text, secrets) {
  let [masked, hiddenUntil] = ["", 0];
  for (let at = 0; at < text.length; at++) {
    const ends = secrets.filter((secret) => text.startsWith(secret, at)).map((secret) => at + secret.length);
    if (at >= hiddenUntil) masked += ends.length > 0 ? "*" : text[at];
    hiddenUntil = Math.max(hiddenUntil, ...ends);
  }
  return masked;
}

test("the tree masks what trying each secret at each place would", () =>
  fc.assert(
    fc.property(values, letters(0, 20), (secrets, text) => {
      const tree = new PrefixTree(secrets);
      expect(tree.replaceIn(text, () => "*")).toBe(plainlyMasked(text, secrets));
      expect(tree.has(text)).toBe(secrets.includes(text));
    }),
    seeded(2000),
  ));

test("a log's last words are masked from the first place where they begin a secret", () =>
  fc.assert(
    fc.property(values, letters(0, 4), fc.nat(), fc.nat(7), (secrets, before, choice, length) => {
      const disguises = new Disguises();
      for (const secret of secrets) disguises.add(secret);
      const line = before + (secrets[choice % secrets.length] ?? "").slice(0, length);
      const begins = (rest) => rest.length >= 4 && secrets.some((secret) => secret.startsWith(rest));
      const at = [...line].findIndex((_, index) => begins(line.slice(index)));
      expect(disguises.maskLastWords(`log\n${line}`, "*")).toBe(`log\n${at < 0 ? line : `${line.slice(0, at)}*`}`);
    }),
    seeded(1000),
  ));
