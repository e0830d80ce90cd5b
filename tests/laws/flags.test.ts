import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { seeded } from "../support/property.ts";
import { FLAGS } from "./interface.ts";
import { Stage } from "./law.ts";
import { server, serverCommand } from "./parts.ts";

/** A good value for a flag, by the flag or else by what the help calls its value. */
const VALUES = {
  "--data": "a.csv",
  "--vars": "vars.yaml",
  "--fill": "says",
  "--refill": "says",
  "--sheet": "Sheet1",
  "--encoding": "utf-8",
  "--manifest": "out/same.json",
  "FORMAT=FILE": "json=out/same.json",
  "key=a,b": "size=1,2",
  "key=value": "unit=m",
  "'Name: value'": "X-Run: laws",
  "3,7-9": "1",
  "a,b": "slow",
  "I/N": "1/2",
  "FILE.tap": "first.tap",
  CHAR: ",",
  COMMAND: serverCommand(),
  DURATION: "50s",
  CEL: "true",
  PATTERN: "one",
  N: "2",
  FORMAT: "tap",
  DIR: "out/artifacts",
  PATH: "a.csv",
};

/** The pairs that must be refused. A third flag is one that the first needs. */
const REFUSED = [
  ["--shard", "--coverage"],
  ["--shard", "--update"],
  ...["--coverage", "--update", "--verbose", "--artifacts"].map((flag) => ["--dry-run", flag]),
  ...["--row", "--where", "--grep", "--pairwise", "--rerun", "--tags", "--skip-tags"].map((flag) => [
    "--prune",
    flag,
    "--update",
  ]),
  ...["--against", "--repeat", "--shard", "--dry-run", "--watch"].map((flag) => ["--record-apis", flag]),
  ...["--shard", "--rerun", "--against", "--update", "--dry-run", "--watch"].flatMap((flag) => [
    ["--fill", flag],
    ["--refill", flag],
  ]),
  ["--watch", "--update"],
  ["--watch", "--output"],
  ["--manifest", "--report", "--coverage"],
];

const SUITE = {
  env: {},
  files: {
    "a.rondo.yaml": {
      server: server("--tested"),
      // Without a recording, --record-apis would be refused even alone. The steps send no request.
      apis: { shop: { recording: "shop.har", upstream: "http://shop.test" } },
      keys: { unit: "km", size: 1 },
      data: "a.csv",
      case: "<<word>> <<size>>",
      rondo: [
        { name: "says", tool: "say", args: { say: "<<word>> <<unit>>" }, tags: ["slow"] },
        { name: "repeats", tool: "say", args: { say: "<<word>> <<size>>" }, expect: { contains: "<<says>>" } },
      ],
    },
    "a.rondo.yaml.snap": { format: 1, cases: { gone: { says: "an answer" } } },
    "shop.har": '{ "log": { "entries": [] } }\n',
    "a.csv": "word,says\none,one\ntwo,two\n",
    "vars.yaml": { unit: "ft" },
  },
};

const withValue = (flag) => (FLAGS[flag] ? [flag, VALUES[flag] ?? VALUES[FLAGS[flag]]] : [flag]);

/** Gives whether the flags were refused, and if so asserts that the run did nothing. */
async function isRefused(flags) {
  const stage = new Stage(SUITE);
  if (flags.includes("--rerun")) await stage.run(["a.rondo.yaml", "--row", "2", "--report", "tap=first.tap"]);
  const before = stage.files();
  const { code, stderr, calls } = await stage.run(["a.rondo.yaml", ...flags.flatMap(withValue)]);
  if (code !== 2 && !/cannot be used with|has no effect without/.test(stderr)) return false;
  // A report or manifest that was asked for must tell of the refusal, so that no earlier one stands in for it.
  const tellsOfRefusal = ([name, text]) =>
    /^(out\/|mcp_tool_coverage\.json)/.test(name) && /"ok": false|the run ended early|^error: /m.test(text);
  const files = Object.fromEntries(Object.entries(stage.files()).filter((file) => !tellsOfRefusal(file)));
  expect({ code, calls, files }, stage.script.join("\n")).toEqual({ code: 2, calls: [], files: before });
  return true;
}

test("every flag that takes a value has one here", () => {
  expect(Object.keys(FLAGS).filter((flag) => withValue(flag).includes(undefined))).toEqual([]);
});

test.each(REFUSED.map((flags) => [flags.join(" "), flags]))("%s is refused, and writes nothing", async (_, flags) => {
  expect(await isRefused(flags)).toBe(true);
});

test("any pair of flags that is refused exits 2, and writes nothing", async () => {
  // A watch that is not refused never ends.
  const flags = Object.keys(FLAGS).filter((flag) => flag !== "--watch");
  const pairs = fc.noBias(fc.shuffledSubarray(flags, { minLength: 2, maxLength: 2 }));
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(pairs, async (pair) => void outcomes.add(await isRefused(pair))),
    seeded(20),
  );
  expect(outcomes).toEqual(new Set([true, false]));
});
