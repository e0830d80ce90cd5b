import { afterEach, describe, expect, spyOn, test } from "bun:test";
import { join } from "node:path";
import { numberFrom } from "../../src/base/json.ts";
import { FILTERS } from "../../src/language/template/filters.ts";
import { HELPERS, handlebars } from "../../src/language/template/renderer.ts";
import { pendingBinding, Scope } from "../../src/language/template/scope.ts";
import { Template } from "../../src/language/template/template.ts";

const parse = (source) => Template.parse(source, (written) => ({ file: "r.yaml", excerpt: written }));
const scopeOf = (bindings) =>
  new Scope({ get: (name) => (Object.hasOwn(bindings, name) ? bindings[name] : undefined), explain: () => undefined });
const cell = { column: { name: "n" } };
const scope = scopeOf({
  q: { value: "a b&c" },
  blank: { value: "" },
  n: { value: 5, exact: true, cell },
  big: { value: numberFrom("9007199254740993") },
  list: { value: [1, "x"] },
  nothing: { value: null },
  url: { value: "a key" },
  log: { value: "another" },
  later: pendingBinding("later"),
});

describe("a text", () => {
  test.each([
    ["<<n>><<n>>", "55"],
    ['{"a":{{n}}}', '{"a":5}'],
    ["<b><<q>></b>", "<b>a b&c</b>"],
    ["<<big>> <<list>> <<nothing>>", '9007199254740993 [1,"x"] null'],
    ["{{url}}, {{log}}", "a key, another"],
    ["?q=<<q | url>>&l=<<list | json | url>>", "?q=a%20b%26c&l=%5B1%2C%22x%22%5D"],
    ['<<blank | default "x y" | url>>, <<missing | default z>>', "x%20y, z"],
    ["[<<missing | optional>>]", "[]"],
    ["{{ missing | url }}!", "{{ missing | url }}!"],
    ["{{#if n}} \\{{n}}", "{{#if n}} \\5"],
  ])("%s gives %s", (source, text) => {
    expect(parse(source).render(scope)).toBe(text);
  });

  test("is pending if one of its keys is", () => {
    expect(parse("<<n>> <<later | url>>").bind(scope)).toEqual({ value: "5 <<later>>", exact: true, pending: true });
  });

  test("points at the placeholder whose key is missing", () => {
    expect(() => parse("<<n>> <<constructor | url>>").render(scope)).toThrow(
      expect.objectContaining({
        problem: expect.objectContaining({ place: { file: "r.yaml", excerpt: "<<constructor | url>>" } }),
      }),
    );
  });

  test("may use a key that is itself a template of the same shape", () => {
    const inner = parse("(<<n>>)");
    const nested = new Scope({ get: () => inner.bind(scope) });
    expect(parse("[<<inner>>]").render(nested)).toBe("[(5)]");
  });
});

describe("a lone placeholder", () => {
  test.each([
    ["<<n | optional>>", { value: 5, exact: true, cell }],
    ["<<n | text>>", { value: "5", exact: true, cell }],
    ["<<list | default x>>", { value: [1, "x"] }],
    ["<<blank | optional>>", undefined],
    ["{{ missing | json }}", { value: "{{ missing | json }}", exact: true }],
  ])("%s gives its binding", (source, binding) => {
    expect(parse(source).bind(scope)).toEqual(binding);
  });
});

describe("Handlebars", () => {
  afterEach(() => handlebars().registerHelper(HELPERS));
  const replace = (name, helper) => handlebars().registerHelper(name, helper);

  test("looks up the keys of a text", () => {
    replace("key", () => "looked up");
    expect(parse("is <<q>>").render(scope)).toBe("is looked up");
  });

  test("runs the filters of a text", () => {
    replace("url", HELPERS.json);
    expect(parse("is <<q | url>>").render(scope)).toBe('is "a b&c"');
  });

  test("runs the filters of a lone placeholder", () => {
    replace("url", HELPERS.json);
    expect(parse("<<q | url>>").bind(scope).value).toBe('"a b&c"');
  });

  test.each([...FILTERS.keys()])("has the filter %s as a helper", (name) => {
    expect(handlebars().helpers).toHaveProperty(name);
  });

  test("can use the same helpers in its own blocks", () => {
    const source =
      '{{#each words}}{{url (default this "none")}} {{/each}}{{#if (optional blank)}}full{{else}}empty{{/if}}';
    const keys = scopeOf({ words: { value: ["a b", ""] }, blank: { value: "" } });
    expect(Template.handlebars(source, () => undefined).render(keys)).toBe("a%20b none empty");
  });

  test("compiles once for templates that differ only in texts and names", () => {
    const compile = spyOn(handlebars(), "compile");
    for (const source of ["a<<q | regex | default 1>>b<<n>>", "c{{url | regex | default 2}}d<<log>>"])
      parse(source).render(scope);
    const { length } = compile.mock.calls;
    compile.mockRestore();
    expect(length).toBe(1);
  });

  test.each([
    ["plain text", false],
    ["<<q>>", false],
    ["is <<q>>", true],
  ])("is loaded for %j: %p", (source, isLoaded) => {
    const program = `
      import { Template } from "./src/language/template/template.ts";
      Template.parse(process.argv[1], () => {}).render({ find: () => ({ value: 1 }) });
      console.write(String(Object.keys(require.cache).some((file) => file.includes("/handlebars/"))));`;
    const { stdout } = Bun.spawnSync([process.execPath, "-e", program, source], {
      cwd: join(import.meta.dir, "../.."),
    });
    expect(`${stdout}`).toBe(String(isLoaded));
  });
});
