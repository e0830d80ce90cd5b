import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS } from "../../src/cli/commands.ts";
import { refrain, root } from "../support/refrain.ts";

/** The command or flag that each line of a help starts with, by the line's heading. */
function entriesByHeading(help) {
  const sections = [...help.matchAll(/^(\w.*):\n((?: .*\n)+)/gm)];
  return Object.fromEntries(
    sections.map(([, heading, body]) => [heading, body.match(/(?<=^ {2}(?:-\w, )?)(?:--)?[a-z][\w-]*/gm) ?? []]),
  );
}

describe("--help", async () => {
  const { code, stdout } = await refrain(["--help"]);
  const entries = entriesByHeading(stdout);

  test("exits 0", () => {
    expect(code).toBe(0);
  });

  test("lists each command once, by task", () => {
    const listed = Object.values(entries).flat();
    expect(listed.filter((entry) => !entry.startsWith("-")).sort()).toEqual(Object.keys(COMMANDS).sort());
    expect(entries["Get started"]).toEqual(["demo", "check", "init", "record"]);
    expect(entries["Catch a change of schema"]).toEqual(["validate", "lock", "diff"]);
  });

  test("has a dozen flags beside --help and --version, within 100 columns", () => {
    expect(stdout.match(/^ {2}(-\w, )?--/gm)).toHaveLength(14);
    expect(stdout).not.toMatch(/.{101}/);
  });

  test.each(["README.md", "docs/commands.md", "docs/promises.md"])("says what exit code 0 means as %s does", (file) => {
    const page = readFileSync(join(root, file), "utf8").replaceAll("`", "").replace(/\s+/g, " ").toLowerCase();
    const [, meaning, withoutExpect] = /^ {2}0 +(.+)\n +(.+)/m.exec(stdout.toLowerCase());
    expect(page).toContain(meaning);
    expect(page).toContain(withoutExpect);
  });
});

test.each(Object.entries(COMMANDS))("%s --help shows its flags and examples", async (name, { flags, examples }) => {
  const { stdout } = await refrain([name, "--help"]);
  const listed = Object.values(entriesByHeading(stdout)).flat();
  const shared = COMMANDS[name].isAboutRefrain ? ["--help"] : ["--no-config", "--help"];
  expect(listed.sort()).toEqual([...flags.map((flag) => `--${flag.name}`), ...shared].sort());
  expect(stdout).not.toMatch(/.{101}/);
  for (const example of examples) expect(stdout).toContain(example);
});

test("play --help groups every flag by task", async () => {
  const entries = entriesByHeading((await refrain(["play", "--help"])).stdout);
  expect(entries).toMatchObject({
    "Go faster": ["--shard", "--jobs", "--parallel", "--reuse-server"],
    Report: ["--output", "--report", "--quiet"],
  });
  expect(entries.Flags).toBeUndefined();
});

test("a command's own flags come before those that it shares", async () => {
  const { Usage, Examples, ...flags } = entriesByHeading((await refrain(["load", "--help"])).stdout);
  expect(Object.entries(flags)[0]).toEqual(["Flags", ["--vus", "--duration", "--iterations", "--threshold"]]);
});
