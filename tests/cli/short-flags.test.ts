import { expect, test } from "bun:test";
import { binary, refrain } from "../support/refrain.ts";
import { MIRROR, read, SCRIPTED } from "../support/rondos.ts";

const files = {
  "server.mjs": MIRROR,
  "t.yaml": `${SCRIPTED}matrix: { n: [good, bad] }\nrondo: [{ tool: say, args: { text: <<n>> }, expect: { equals: good } }]`,
};

test.each([[["-q", "-j", "2"]], [["-j2", "-q"]]])("%j is --quiet --jobs 2", async (flags) => {
  const played = async (...given) => {
    const run = await refrain(["t.yaml", ...given, "--report", "tap=t.tap"], { files });
    const timeless = (text) => text.replace(/^.*(?:started|duration|FAIL).*$/gm, "");
    return [run.code, timeless(run.stdout), timeless(read(run, "t.tap"))];
  };
  const short = await played(...flags);
  expect(short).toEqual(await played("--quiet", "--jobs", "2"));
  expect(short[1]).toContain("refrain play t.yaml --row 2\n");
  expect(short[1]).not.toContain("row 1");
});

test("after a server's program, -q and -j are the server's", async () => {
  const run = await refrain(["init", "s.rondo.yaml", binary, "demo", "--serve", "-q", "-j", "2"]);
  expect(read(run, "s.rondo.yaml")).toMatch(/--serve\W+-q\W+-j\W+2/);
});
