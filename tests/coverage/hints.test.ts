import { expect, test } from "bun:test";
import { playRondo, script } from "../support/rondos.ts";

test("the hint of a gap says what is missing, and asks for no check that is there", async () => {
  const server = script(() => {
    const takes = { inputSchema: { type: "object", properties: { n: { type: "number" } } } };
    const refuse = { run: () => ({ isError: true, content: [{ type: "text", text: "no" }] }) };
    return { wrong: {}, ignored: {}, unchecked: {}, refusing: refuse, lenient: takes };
  });
  const rondo = `rondo:
  - { tool: wrong, expect: { contains: absent } }
  - { tool: ignored, expect: { contains: absent }, ignore_errors: true }
  - { tool: unchecked }
  - { tool: refusing, expect: { is_error: true, contains: "no" } }
  - { tool: lenient, expect: { contains: "{}" } }
  - { tool: lenient, args: { n: x }, expect: { is_error: true, contains: n } }
`;
  const { cases } = await playRondo(rondo, { server, args: ["--coverage"] });
  const hints = cases.slice(6).map(({ name, steps }) => [name.split(/\W/).at(-1), steps[0].problems[0].hint]);
  expect(Object.fromEntries(hints)).toEqual({
    wrong: expect.stringMatching(/^mend that failure/),
    ignored: expect.stringMatching(/^mend that failure/),
    unchecked: expect.stringMatching(/^give a step contains/),
    refusing: expect.stringContaining("error_only"),
    lenient: expect.stringMatching(/^mend that failure/),
  });
});
