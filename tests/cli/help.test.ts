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

  test("lists each command and each flag of play once", () => {
    const expected = [
      ...Object.keys(COMMANDS),
      ...COMMANDS.play.flags.map(({ name }) => `--${name}`),
      "--no-config",
      "--help",
      "--version",
    ];
    expect(Object.values(entries).flat().sort()).toEqual(expected.sort());
  });

  test("groups them by task", () => {
    expect(entries).toMatchObject({
      "Get started": ["demo", "check", "init", "record"],
      "Catch a change of schema": ["validate", "lock", "diff"],
      "Go faster": ["--shard", "--jobs", "--parallel", "--reuse-server"],
      Report: ["--output", "--report", "--quiet"],
    });
  });

  test("leaves no flag of play without a task", () => {
    expect(entries.Flags).toBeUndefined();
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
  const listed = Object.values(entriesByHeading(stdout))
    .flat()
    .filter((flag) => flag !== "--version");
  expect(listed.sort()).toEqual([...flags.map((flag) => `--${flag.name}`), "--no-config", "--help"].sort());
  for (const example of examples) expect(stdout).toContain(example);
});

test("a command's own flags come before those that it shares", async () => {
  const { Usage, Examples, ...flags } = entriesByHeading((await refrain(["load", "--help"])).stdout);
  expect(Object.entries(flags)[0]).toEqual(["Flags", ["--vus", "--duration", "--iterations", "--threshold"]]);
});
