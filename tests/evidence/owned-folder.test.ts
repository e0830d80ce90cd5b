import { expect, test } from "bun:test";
import { appendFileSync, existsSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { OwnedFolder } from "../../src/base/system/files/owned-folder.ts";
import { folder } from "../support/folder.ts";

/** A folder `out` in which an earlier run wrote `case/reply.json`, beside a user's file of the same content. */
function used() {
  const dir = folder({ "mine/reply.json": "same" });
  const earlier = new OwnedFolder(join(dir, "out"), {});
  earlier.write(`${earlier.makeFolder("case")}/reply.json`, "same");
  const clear = (needed = []) => new OwnedFolder(join(dir, "out"), {}).clear(() => true, new Set(needed));
  return { at: (path) => join(dir, path), earlier, clear };
}

test("a file is never written over", () => {
  expect(() => used().earlier.write("case/reply.json", "other")).toThrow("a file has that name");
});

test("a file that the run reads stays, and goes once it does not", () => {
  const { at, clear } = used();
  expect(clear([at("out/case/reply.json")])).toEqual([at("out/case/reply.json")]);
  expect([clear(), existsSync(at("out/case"))]).toEqual([[], false]);
});

test("nothing is removed through a link", () => {
  const { at, clear } = used();
  renameSync(at("out/case"), at("moved"));
  symlinkSync(at("mine"), at("out/case"));
  clear();
  expect(existsSync(at("out/case/reply.json"))).toBe(true);
});

test("a damaged index removes nothing outside its folder", () => {
  const { at, clear } = used();
  const entry = ["../mine/reply.json", Bun.CryptoHasher.hash("sha256", "same", "hex")];
  appendFileSync(at("out/refrain-artifacts.jsonl"), `${JSON.stringify(entry)}\n["cut`);
  clear();
  expect([existsSync(at("mine/reply.json")), existsSync(at("out/case"))]).toEqual([true, false]);
});
