import { describe, expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { CallToolResultSchema, ErrorCode } from "@modelcontextprotocol/sdk/types.js";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { refrain } from "../../support/refrain.ts";
import { planted } from "../../support/servers.ts";
import { BUGS } from "./bugs.ts";
import { shopRondo } from "./rondo.ts";
import { TOOLS } from "./shop.ts";

const ajv = addFormats(new Ajv());
const KINDS = new Map([
  [ErrorCode.ConnectionClosed, "crash"],
  [ErrorCode.RequestTimeout, "hang"],
  [ErrorCode.InternalError, "internal-error"],
  [ErrorCode.InvalidParams, "refused"],
]);

function judge({ tool, example }, result) {
  const { inputSchema, outputSchema } = TOOLS.get(tool);
  if (result.isError) return /is not an object/.test(result.content[0].text) ? "internal-error" : "refused";
  if (outputSchema && !ajv.validate(outputSchema, result.structuredContent)) return "bad-output";
  return ajv.validate(inputSchema, example) ? "answered" : "accepts-invalid";
}

/** Sends each example, and starts the server again after a crash. Gives what happened, by the example's name. */
async function outcomes(calls, ...flags) {
  const client = new Client({ name: "test", version: "1" });
  const seen = {};
  for (const call of calls) {
    if (!client.transport) await client.connect(new StdioClientTransport({ ...planted(...flags), stderr: "ignore" }));
    const request = { method: "tools/call", params: { name: call.tool, arguments: call.example } };
    // Only a call that should hang waits out its timeout.
    const timeout = call.kind === "hang" && flags.length === 0 ? 500 : 20_000;
    seen[call.name] = await client.request(request, CallToolResultSchema, { timeout }).then(
      (result) => judge(call, result),
      (error) => KINDS.get(error.code),
    );
  }
  await client.close();
  return seen;
}

const byName = (calls, value) => Object.fromEntries(calls.map((call) => [call.name, value(call)]));
const triggered = ({ tool, example }) => BUGS.filter((bug) => bug.tool === tool && bug.triggers(example));

const SOUND_CALLS = [
  ["answered", "search_books", { query: "😀", filter: { genre: "constructor" }, page: { size: 1, number: 100 } }],
  ["refused", "search_books", { query: "", page: { size: 0 } }],
  ["refused", "get_book", { id: "bk_00000000", view: "sample" }],
  ["answered", "opening_hours", { branch: "market", day: "0000-01-01" }],
  ["answered", "opening_hours", { branch: "market", day: 13 }],
  ["refused", "opening_hours", { day: "2026-02-30" }],
  ["answered", "price_gifts", { lines: [{ item: "tote" }], coupon: null }],
  ["answered", "preview_card", { message: "本\n", ink: { hex: "#000000" } }],
  ["answered", "quote_shipping", { parcel: { grams: 17_999 }, zone: "world", speed: "express" }],
  ["answered", "preview_label", { recipient: { name: "é\n", address: { street: "本", postcode: "00000" } } }],
  ["answered", "loyalty_tier", { points: 5999 }],
  ["answered", "loyalty_tier", { points: 8000 }],
  ["answered", "review_shop", { stars: 5, comment: "😀".repeat(255) }],
  ["refused", "review_shop", { stars: 11 }],
  ["refused", "track_order", { order: "ord_000000000000", title: "a" }],
  ["refused", "track_order", { order: "ord_k7Qm2xV9pL4s", title: "Cannot read properties of undefined", parcel: 2 }],
].map(([kind, tool, example]) => ({ name: `${tool} ${JSON.stringify(example)}`, kind, tool, example }));

test("each example misbehaves as listed", async () => {
  expect(await outcomes(BUGS)).toEqual(byName(BUGS, ({ kind }) => kind));
});

test("each example is answered or refused once mended", async () => {
  expect(await outcomes(BUGS, "--mended")).toEqual(byName(BUGS, () => expect.stringMatching(/^(answered|refused)$/)));
});

test("each example triggers its own bug alone", () => {
  expect(byName(BUGS, (bug) => triggered(bug).map(({ name }) => name))).toEqual(byName(BUGS, ({ name }) => [name]));
});

test("near misses and decoys trigger no bug", () => {
  expect(SOUND_CALLS.flatMap(triggered)).toEqual([]);
});

describe.each([
  ["as planted", []],
  ["mended", ["--mended"]],
])("%s", (_name, flags) => {
  test("near misses and decoys behave", async () => {
    expect(await outcomes(SOUND_CALLS, ...flags)).toEqual(byName(SOUND_CALLS, ({ kind }) => kind));
  });

  test("the rondo passes", async () => {
    const files = { "shop.rondo.yaml": shopRondo(...flags) };
    expect(await refrain(["play", "shop.rondo.yaml"], { files })).toMatchObject({ code: 0 });
  });
});
