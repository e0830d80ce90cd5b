import { expect, test } from "bun:test";
import { JSONRPCResultResponseSchema as original } from "@modelcontextprotocol/sdk/types.js";
import { speedUp } from "../../src/mcp/client/zod-speed.ts";

test("the quick check of a response agrees with the SDK's own, however often it is asked", () => {
  const quick = original.clone();
  speedUp(quick);
  const messages = [
    [true, { jsonrpc: "2.0", id: 1, result: {} }],
    [true, { jsonrpc: "2.0", id: "a", result: { content: [], _meta: { progressToken: 1 } } }],
    [false, { jsonrpc: "2.0", id: 1, result: { _meta: null } }],
    [false, { jsonrpc: "2.0", id: 1, result: {}, more: 1 }],
    [false, { jsonrpc: "2.0", id: 1, error: { code: 1, message: "no" } }],
    [false, { jsonrpc: "2.0", id: 1, method: "ping" }],
  ] as const;
  for (const [isResult, message] of messages) {
    const verdicts = [quick, quick, quick, original].map((schema) => schema.safeParse(message).success);
    expect(verdicts).toEqual([isResult, isResult, isResult, isResult]);
  }
});
