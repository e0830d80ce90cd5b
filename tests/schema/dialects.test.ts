import { describe, expect, test } from "bun:test";
import { compileSchema } from "../../src/language/schema/compile.ts";
import { DRAFT_07, DRAFT_2019, messagesOf } from "./messages.ts";

const messages = (schema, value) => messagesOf(compileSchema(schema), value);

describe("2019-09", () => {
  test.each([
    [{ items: [{ type: "string" }], additionalItems: false }, ["a", 1], "the value must have at most 1 item, not 2"],
    [{ allOf: [{ properties: { a: true } }], unevaluatedProperties: false }, { a: 1, b: 1 }, "b is not allowed"],
    [
      { $recursiveAnchor: true, type: "array", items: { $recursiveRef: "#" } },
      [1],
      "[0] must be an array, not a number",
    ],
  ])("reads %j", (schema, bad, message) => {
    expect(messages({ $schema: DRAFT_2019, ...schema }, bad)).toEqual([message]);
  });
});

describe("what stands beside a $ref", () => {
  const schema = {
    definitions: { n: { type: "number" } },
    properties: { n: { $ref: "#/definitions/n", type: "string", maximum: 1 } },
  };

  test("is ignored in draft 07", () => expect(messages({ $schema: DRAFT_07, ...schema }, { n: 5 })).toEqual([]));

  test("while the target still counts", () => {
    expect(messages({ $schema: DRAFT_07, ...schema }, { n: "a" })).toEqual(["n must be a number, not a string"]);
  });

  test("can itself be referred to", () => {
    const whole = { $schema: DRAFT_07, $ref: "#/definitions/n", ...schema };
    expect(messages(whole, "a")).toEqual(["the value must be a number, not a string"]);
  });

  test("counts from 2019-09 on", () => {
    expect(messages({ $schema: DRAFT_2019, ...schema }, { n: 5 })).toHaveLength(2);
  });
});
