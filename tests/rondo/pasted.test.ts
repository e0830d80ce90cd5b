import { expect, test } from "bun:test";
import { Source } from "../../src/language/yaml/source.ts";
import { parseYaml } from "../../src/language/yaml/tree.ts";

test.each([
  ["name: a\rcase: b\r", "carriage return"],
  ["name:\u00a0a\ncase: b\n", "no-break space"],
  ["```yaml\nname: a\n```\n", "Markdown fence"],
  ["name: a: b\r\n", "put it in quotes"],
])("the error for %j names its cause", (text, cause) => {
  const problem = expect.objectContaining({ hint: expect.stringContaining(cause) });
  expect(() => parseYaml(new Source("t.rondo.yaml", text))).toThrow(expect.objectContaining({ problem }));
});
