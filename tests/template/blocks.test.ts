import { describe, expect, test } from "bun:test";
import { numberFrom } from "../../src/base/json.ts";
import { pendingBinding, Scope } from "../../src/language/template/scope.ts";
import { Template } from "../../src/language/template/template.ts";
import { MIRROR, playRondo } from "../support/rondos.ts";

const KEYS = {
  q: "a <b> & c",
  log: "a key",
  url: "another",
  "first name": "Ada",
  no: "FALSE",
  zero: "0",
  blank: " ",
  none: "[]",
  big: numberFrom("9007199254740993"),
  people: '[{"name":"Ada","tags":["x","y"]},{"name":"Bo","nick":"B","tags":[]}]',
  prices: '{"tea":1.10}',
};
const scope = new Scope({
  get: (name) =>
    name === "later" ? pendingBinding(name) : Object.hasOwn(KEYS, name) ? { value: KEYS[name] } : undefined,
  explain: () => undefined,
});
const compiled = (source) => Template.handlebars(source, () => ({ file: "r.yaml" }));

describe("a !handlebars text", () => {
  test.each([
    ["{{q}} <<q>>", "a <b> & c <<q>>"],
    ["{{log}}, {{url}}, {{[first name]}}", "a key, another, Ada"],
    ["{{big}}{{big}}", "90071992547409939007199254740993"],
    ['{{url q}} {{default missing "x"}} {{json (default missing log)}}', 'a%20%3Cb%3E%20%26%20c x "a key"'],
    ["{{#each people}}{{@index}}:{{name}}{{#unless @last}}, {{/unless}}{{/each}}", "0:Ada, 1:Bo"],
    ["{{#each people}}{{#if nick}}{{nick}}{{else}}{{this.name}}{{/if}}{{/each}}", "AdaB"],
    [
      "{{#each people}}{{#each tags}}{{../name}}={{this}}/{{@root.zero}}{{zero}} {{/each}}{{/each}}",
      "Ada=x/00 Ada=y/00 ",
    ],
    ["{{#each people as |p i|}}{{i}}{{p.name}}{{../zero}}{{/each}}", "0Ada01Bo0"],
    ["{{#each prices}}{{@key}} {{this}}{{/each}}", "tea 1.10"],
    ["{{#each blank}}x{{else}}empty{{/each}}", "empty"],
    ["{{#with people.[1]}}{{nick}}{{/with}} {{lookup prices 'tea'}}", "B 1.10"],
    ["{{#if no}}1{{else if zero}}2{{else if blank}}3{{else if none}}4{{else if q}}5{{/if}}", "5"],
    ["{{#if people.[0].nick}}x{{/if}}", ""],
    ["a\n{{#each people}}\n- {{name}}\n{{/each}}\nb{{! note }} {{~zero}}", "a\n- Ada\n- Bo\nb0"],
  ])("%j gives %j", (source, text) => {
    expect(compiled(source).render(scope)).toBe(text);
  });

  test("is pending if it reads a capture", () => {
    expect(compiled("{{#each later}}{{x}}{{/each}}").bind(scope).pending).toBe(true);
  });

  test.each([
    ["{{typo}}", 'no key named "typo"'],
    ["{{#if typo}}x{{/if}}", 'no key named "typo"'],
    ["{{constructor}}", 'no key named "constructor"'],
    ["{{#each people}}{{nmae}}{{/each}}", 'no field or key named "nmae"'],
    ["{{#each people as |p|}}{{p.nick}}{{/each}}", 'the item has no field "nick"'],
    ["{{#each q}}x{{/each}}", "needs a JSON list or object"],
    ["{{log q}}", 'no helper named "log"'],
    ["{{url q q}}", "url takes one value"],
    ["{{#people}}x{{/people}}", 'no block named "people"'],
    ["{{> other}}", "cannot use partials"],
    ["{{this}}", "is in no each or with"],
    ["{{#if q}}", "this is not valid Handlebars"],
    ["{{#if q}}{{/each}}", "this is not valid Handlebars"],
  ])("%s is refused", (source, message) => {
    expect(() => compiled(source).render(scope)).toThrow(message);
  });
});

describe("in a rondo", () => {
  test("it fills an argument and a workspace's file from the row", async () => {
    const rondo = `
workspace:
  files:
    seed.sql: !handlebars |
      {{#each names}}
      insert {{json this}};
      {{/each}}
keys: { seed: <<workspace>>/seed.sql }
rondo:
  - { tool: say, args: { text: <<seed | file>> }, expect: { equals: "insert \\"a\\";\\ninsert \\"b\\";" } }
  - { tool: say, args: { text: !handlebars "{{#if loud}}HI{{else}}hi{{/if}}" }, expect: { equals: hi } }`;
    const run = await playRondo(rondo, { server: MIRROR, table: 'names,loud\n"[""a"",""b""]",false\n' });
    expect(run.statuses).toEqual(["passed"]);
  });

  test.each([
    ["args: { text: !handlebars '{{typo}}' }", 'no key named "typo"'],
    ["args: !handlebars { text: a }", "!handlebars tags a text, not a map"],
    ["when: !handlebars 'true'", "when is no template, so !handlebars has no effect on it"],
  ])("%s is refused before any server starts", async (keys, message) => {
    const run = await playRondo(`rondo: [{ tool: say, ${keys} }]`, { server: MIRROR });
    expect(run.json.errors).toMatchObject([{ message, place: expect.stringMatching(/^t\.rondo\.yaml:2:/) }]);
  });
});

test("each blocks inside each other end at a limit", () => {
  const source = `${"{{#each people}}".repeat(40)}${"{{/each}}".repeat(40)}`;
  expect(() => compiled(source).render(scope)).toThrow("more turns than the limit of 2,000,000");
});
