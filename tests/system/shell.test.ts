import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { quoteCommand, splitCommand } from "../../src/base/system/process/shell.ts";
import { seeded } from "../support/property.ts";

const PRINTABLE = ["a", " ", "'", '"', "\\", "$(x)", "`", "!", "*", "~", "#", "=", ";", "é", "-"];
const wordsFrom = (pieces) =>
  fc.array(
    fc.array(fc.constantFrom(...pieces), { maxLength: 5 }).map((parts) => parts.join("")),
    { minLength: 1, maxLength: 30 },
  );

test("quoted words split into the same words", () => {
  fc.assert(
    fc.property(wordsFrom(PRINTABLE), (words) => {
      expect(splitCommand(quoteCommand(words))).toEqual(words);
    }),
    seeded(),
  );
});

test("and bash reads them so, from one printable line", () => {
  fc.assert(
    fc.property(wordsFrom([...PRINTABLE, "\n", "\t", "\u001b", "\u202e", "7"]), (words) => {
      const line = quoteCommand(words);
      expect(line).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      expect(`${Bun.spawnSync(["bash", "-c", `printf '%s\\0' ${line}`]).stdout}`).toBe(`${words.join("\0")}\0`);
    }),
    seeded(30),
  );
});

describe("on Windows", () => {
  const { raw } = String;

  test.each([
    [raw`node C:\srv\index.js`, ["node", raw`C:\srv\index.js`]],
    [raw`"C:\Program Files\node.exe" 'C:\My Files\a.js'`, [raw`C:\Program Files\node.exe`, raw`C:\My Files\a.js`]],
    [raw`\\host\share\a.exe "\\host\my share\b"`, [raw`\\host\share\a.exe`, raw`\\host\my share\b`]],
    ["serve C:\\data\\ D:\\", ["serve", "C:\\data\\", "D:\\"]],
    [raw`serve "C:\My Files\" "D:\"`, ["serve", "C:\\My Files\\", "D:\\"]],
    [raw`serve --root="C:\My Files\\" -v`, ["serve", "--root=C:\\My Files\\", "-v"]],
    [raw`C:\O'Brien\a.exe C:\O'Brien\b`, [raw`C:\O'Brien\a.exe`, raw`C:\O'Brien\b`]],
    [raw`serve "{\"a\": \"b c\"}" --name='a b'`, ["serve", '{"a": "b c"}', "--name=a b"]],
  ])("%s keeps its paths", (line, words) => {
    expect(splitCommand(line, "win32")).toEqual(words);
  });

  test.each(['node "a', "node 'a"])("%s has an unclosed quote", (line) => {
    expect(() => splitCommand(line, "win32")).toThrow("unclosed");
  });

  test("a word is quoted as PowerShell reads it", () => {
    expect(quoteCommand(["a,b", "@x", "it's; \u2019", raw`C:\a`], "win32")).toBe(
      "'a,b' '@x' 'it''s; \u2019\u2019' 'C:\\a'",
    );
  });

  test("a printed command splits into the same words", () => {
    fc.assert(
      fc.property(wordsFrom([...PRINTABLE, "\u2019", ","]), (words) => {
        expect(splitCommand(quoteCommand(words, "win32"), "win32")).toEqual(words);
      }),
      seeded(),
    );
  });
});
