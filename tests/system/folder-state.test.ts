import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { changesBetween, stateOf } from "../../src/base/system/files/file-changes.ts";
import { folder } from "../support/folder.ts";

const FILES = { "a.txt": "one", ".hidden": "", "deep/er/b.txt": "two", "big.txt": "x".repeat(200_000) };

test.each([
  ["nothing", () => {}, []],
  ["the same bytes written again", (at) => writeFileSync(at("a.txt"), "one"), []],
  ["an edit of the same size", (at) => writeFileSync(at("a.txt"), "One"), ["a.txt"]],
  ["an edit early in a long file", (at) => writeFileSync(at("big.txt"), `y${"x".repeat(199_999)}`), ["big.txt"]],
  ["a hidden file", (at) => writeFileSync(at(".hidden"), "x"), [".hidden"]],
  ["a mode", (at) => chmodSync(at("a.txt"), 0o400), ["a.txt"]],
  ["an empty folder", (at) => mkdirSync(at("new/er"), { recursive: true }), ["new/er"]],
  ["a removed tree", (at) => rmSync(at("deep"), { recursive: true }), ["deep/er/b.txt"]],
  ["a link, which is not followed", (at) => symlinkSync("deep", at("link")), ["link"]],
  [
    "a file that became a folder",
    (at) => {
      rmSync(at("a.txt"));
      mkdirSync(at("a.txt"));
      writeFileSync(at("a.txt/c"), "");
    },
    ["a.txt", "a.txt/c"],
  ],
])("the changes of a folder after %s", (_, change, expected) => {
  const dir = folder(FILES);
  const before = stateOf(dir);
  change((name) => join(dir, name));
  expect(changesBetween(before, stateOf(dir, before))).toEqual(expected);
});

test("a file with an unchanged stamp is read again only if it was written in the tick of the earlier look", () => {
  const dir = folder({ "a.txt": "one" });
  const entry = stateOf(dir).get("a.txt");
  const after = (isSettled) => stateOf(dir, new Map([["a.txt", { ...entry, content: "stale", isSettled }]]));
  expect(after(false).get("a.txt").content).toBe(entry.content);
  expect(after(true).get("a.txt").content).toBe("stale");
});
