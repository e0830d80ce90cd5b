import { expect, test } from "bun:test";
import { MIRROR, playRondo, SCRIPTED, script, why } from "../support/rondos.ts";

test("graceful takes an answer or a clear refusal, and nothing else", async () => {
  const server = script(() => ({
    reply: {
      run: ({ code, text }) =>
        code
          ? { error: { code, message: text } }
          : { isError: text !== "ok", content: [{ type: "text", text: text.replace("_", " ") }] },
    },
  }));
  const rondo = `
data:
  - { args: { text: ok } }
  - { args: { text: no such order } }
  - { args: { code: -32000, text: no such order } }
  - { args: { code: -32603, text: oops } }
  - { args: { text: "TypeError:_x is undefined" } }
  - { args: { text: ok }, refuses: true }
rondo: [{ tool: reply, args: <<args>>, expect: { graceful: true, is_error: <<refuses>> } }]`;
  const run = await playRondo(rondo, { server });
  expect(run.statuses).toEqual(["passed", "passed", "passed", "failed", "failed", "failed"]);
  expect(why(run.cases[5])).toBe("expected an error, but the call succeeded");
});

test("collect keeps each output of a loop, with JSON as data", async () => {
  const rondo = `
- { tool: say, loop: ['{"id": 7}', plain], args: { text: <<item>> }, collect: said }
- { tool: mirror, args: { id: <<said.0.id>>, word: <<said.1>> }, expect: { json: { id: 7, word: plain } } }`;
  const run = await playRondo(`rondo:${rondo}`, { server: MIRROR });
  expect(run.statuses).toEqual(["passed", "passed", "passed"]);
});

test("borrows takes a rondo's server, keys and hooks, and none of its steps or rows", async () => {
  const lender = `${SCRIPTED}keys: { word: lent, here: <<rondo_dir>> }
secrets: pin
data: [{ pin: "1234" }, { pin: "5678" }]
before: [{ tool: say, args: { text: <<word>> }, echo: heard }]
rondo: [{ tool: say, args: { text: <<pin>> } }]`;
  const rondo = "borrows: sub/a.rondo.yaml\nrondo: [{ tool: mirror, args: { heard: <<heard>>, here: <<here>> } }]";
  const run = await playRondo(rondo, { files: { "sub/a.rondo.yaml": lender, "server.mjs": MIRROR } });
  expect(run.code).toBe(0);
  expect(run.calls.map(({ args }) => args)).toEqual([{ text: "lent" }, { heard: "lent", here: `${run.cwd}/sub` }]);
});
