import { expect, test } from "bun:test";
import { binary, refrain } from "../support/refrain.ts";
import { serverBlock } from "../support/rondos.ts";

test("the demo's server has no tool that writes or connects unless it is given a place", async () => {
  const tools = async (env) =>
    JSON.parse((await refrain(["docs", "--output", "json", binary, "demo", "--serve"], { env })).stdout).tools;
  expect((await tools({})).map(({ name }) => name)).toEqual(["convert"]);
  const server = serverBlock({
    command: binary,
    args: ["demo", "--serve"],
    env: { REFRAIN_DEMO_NOTES: "<<workspace>>" },
  });
  const step = "{ tool: add_note, args: { name: a/b, text: x }, expect: { is_error: true, changes: [] } }";
  expect((await refrain(["t.yaml"], { files: { "t.yaml": `workspace: {}\n${server}rondo: [${step}]` } })).code).toBe(0);
});
