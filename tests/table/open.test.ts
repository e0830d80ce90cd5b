import { describe, expect, test } from "bun:test";
import { appendFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { open as openFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "../../src/base/limits.ts";
import { openTable } from "../../src/table/open.ts";
import { folder } from "../support/folder.ts";
import { open, problemOf, read, refusal, rowsOf } from "./read.ts";

const options = { wanted: ["city"], notify() {} };
const many = `city\n${"Malmö\n".repeat(40_000)}`;

describe("encodings", () => {
  test.each([
    ["windows-1252", Buffer.from("city\nMalmö\n", "latin1")],
    ["utf-16le", Buffer.from("\ufeffcity\r\nMalmö\r\n", "utf16le")],
  ])("%s needs --encoding", async (encoding, bytes) => {
    expect((await refusal(bytes)).hint).toContain("--encoding");
    expect(await read(bytes, { encoding })).toMatchObject({ names: ["city"], cells: [["Malmö"]] });
  });

  test("UTF-16 that happens to be valid UTF-8 is refused too", async () => {
    expect((await refusal(Buffer.from("city\nOslo\n", "utf16le"))).hint).toContain("--encoding");
  });

  test.each([
    ["utf-8", "windows-1252", Buffer.from("\ufeffcity\nMalmö\n")],
    ["utf-16le", undefined, Buffer.from("\ufeffcity\nOslo\n", "utf16le")],
    ["utf-16le", "latin1", Buffer.from("\ufeffcity\nOslo\n", "utf16le")],
    ["utf-16be", "utf-16", Buffer.from("\ufeffcity\nOslo\n", "utf16le").swap16()],
  ])("the byte-order mark of %s contradicts %s, and the advice works", async (marked, encoding, bytes) => {
    expect(await refusal(bytes, { encoding })).toMatchObject({
      message: expect.stringContaining(`its byte-order mark says that it is ${marked}`),
      hint: expect.stringContaining(`--encoding ${marked}`),
    });
    expect((await read(bytes, { encoding: marked })).names).toEqual(["city"]);
  });

  test("UTF-32 is not taken for UTF-16", async () => {
    const bytes = Buffer.from(new Uint32Array([0xfeff, 97, 10, 98]).buffer);
    expect((await refusal(bytes, { encoding: "utf-16le" })).message).toEndWith("utf-32le");
  });

  test("a file that ends inside a character is refused", async () => {
    expect((await refusal(Buffer.from("city\nMalmö").subarray(0, -1))).message).toContain("not valid utf-8");
  });

  test("an unknown encoding is named", async () => {
    expect((await refusal("city\nOslo", { encoding: "klingon" })).message).toContain('--encoding "klingon"');
  });
});

test("a missing file and a folder are refused", async () => {
  const dir = folder();
  expect((await problemOf(() => openTable(join(dir, "t.csv"), options))).message).toContain("no such file");
  expect((await problemOf(() => openTable(dir, options))).message).toContain("it is a folder");
});

test("rows come in batches, to several readers at once", async () => {
  const { table } = await open(many);
  const [batches, again] = await Promise.all([Array.fromAsync(table.rows()), rowsOf(table)]);
  expect(batches.length).toBeGreaterThan(1);
  expect(batches.flat()).toEqual(again);
  expect(table.rowCount).toBe(40_000);
  expect(again.at(-1)).toMatchObject({ number: 40_000, cells: ["Malmö"], origins: [{ line: 40_001 }] });
});

test("the digest follows the content and not the name", async () => {
  const digest = async (content, name) => (await open(content, { name })).table.digest;
  expect(await digest(many, "a.csv")).toBe(await digest(many, "b.csv"));
  expect(await digest(many, "a.csv")).not.toBe(await digest(`${many}x`, "a.csv"));
});

test.each([
  ["shrinks", (path) => truncateSync(path, 2 ** 17), "changed"],
  ["grows", (path) => appendFileSync(path, "Oslo\n"), "changed"],
  ["is edited", (path) => writeFileSync(path, `${many.slice(0, -6)}Malmé\n`), "changed"],
  ["is removed", (path) => rmSync(path), "no such file"],
])("a file that %s after its check is an error, and gives no unchecked row", async (_, change, message) => {
  const { table, path } = await open(many);
  change(path);
  const problem = await problemOf(async () => {
    for await (const rows of table.rows()) expect(rows.filter((row) => row.cells[0] !== "Malmö")).toEqual([]);
  });
  expect(problem.message).toContain(message);
});

describe("pipes", () => {
  function fifo() {
    const path = join(folder(), "pipe");
    expect(Bun.spawnSync(["mkfifo", path]).exitCode).toBe(0);
    return path;
  }

  test("one can be opened twice", async () => {
    const path = fifo();
    const [first] = await Promise.all([openTable(path, options), writeFile(path, many)]);
    const second = await openTable(path, options);
    expect(await rowsOf(second)).toEqual(await rowsOf(first));
    expect(second.rowCount).toBe(40_000);
  });

  test("a signal ends the wait for a silent one", async () => {
    const path = fifo();
    const controller = new AbortController();
    const outcome = openTable(path, { ...options, signal: controller.signal }).catch((reason) => reason);
    const writer = await openFile(path, "w");
    controller.abort("stopped");
    expect(await outcome).toBe("stopped");
    await writer.close();
  });
});

test("a signal ends the check of a file", async () => {
  const controller = new AbortController();
  const notify = () => controller.abort("stopped");
  const opening = open(`Title\ncity,amount\n${"a,1\n".repeat(40_000)}`, { notify, signal: controller.signal });
  expect(await opening.catch((reason) => reason)).toBe("stopped");
});

describe("the limit on a row", () => {
  test("allows a row of exactly that size", async () => {
    const { cells } = await read(`city\r\n${"x".repeat(LIMITS.rowBytes)}\r\n`);
    expect(cells[0][0].length).toBe(LIMITS.rowBytes);
  });

  const half = "ö".repeat(LIMITS.rowBytes / 4);
  test.each([
    ["a line", "t.csv", () => `city\n${half}${half}x\n`],
    ["a quoted cell of several lines", "t.csv", () => `city\n"${half}\n${half}"\n`],
    ["a row of an array", "t.json", () => `[\n{"a":"${half}",\n"b":"${half}"}]`],
  ])("counts the bytes of %s", async (_, name, content) => {
    expect(await refusal(content(), { name })).toMatchObject({
      message: "the row is larger than the limit of 16 MiB",
      place: { line: 2 },
    });
  });
});
