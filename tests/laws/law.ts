// Tries a law on generated suites, and turns a failure into a script that shows it again.

import { expect, test } from "bun:test";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { folder } from "../support/folder.ts";
import { seeded } from "../support/property.ts";
import { binary, refrain } from "../support/refrain.ts";
import { readJournal } from "./server.ts";
import { build } from "./suites.ts";

/** Each try at a smaller suite plays it anew, so shrinking has an end. */
const MOST_SHRINKS = Number(process.env.FUZZ_SHRINKS ?? 60);

const quote = (word) => (/^[\w./=,:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** A folder with a suite's files. It keeps a script of all that is written and run there. */
export class Stage {
  script = ['cd "$(mktemp -d)"'];
  #outer = folder({ "tmp/.keep": "" });
  #dir = join(this.#outer, "suite");

  constructor(suite) {
    this.suite = suite;
    for (const [name, content] of Object.entries(suite.files)) this.write(name, content);
  }

  write(name, content) {
    const text =
      typeof content === "string" ? content : stringify(content, { lineWidth: 0, aliasDuplicateObjects: false });
    mkdirSync(dirname(join(this.#dir, name)), { recursive: true });
    writeFileSync(join(this.#dir, name), text);
    this.script.push(`${name.includes("/") ? `mkdir -p ${dirname(name)}; ` : ""}cat > ${name} <<'END'\n${text}END`);
  }

  /** The text of every file in the folder, by its path. */
  files() {
    const paths = readdirSync(this.#dir, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
    return Object.fromEntries(paths.map((path) => [relative(this.#dir, path), readFileSync(path, "utf8")]));
  }

  /** Gives `{ code, stdout, stderr, calls }`, where `calls` are those that the servers got. */
  async run(args, variables) {
    const env = { ...this.suite.env, ...variables };
    const journal = join(this.#outer, "journal");
    writeFileSync(journal, "");
    const run = await refrain(args, {
      cwd: this.#dir,
      env: { ...env, LAWS_JOURNAL: journal, TMPDIR: join(this.#outer, "tmp") },
    });
    const settings = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
    if (env.LAWS_CHANGE) settings.push("LAWS_JOURNAL=$(mktemp)");
    const error = /^error: .*/m.exec(run.stderr)?.[0] ?? "";
    this.script.push(`${[...settings, binary, ...args.map(quote)].join(" ")} # exited ${run.code} ${error}`);
    return { ...run, calls: readJournal(journal) };
  }

  /** As `run`, and adds the `cases` of the JSON report. */
  async judge(args, variables) {
    const run = await this.run([...args, "--output", "json"], variables);
    return { ...run, cases: JSON.parse(run.stdout).cases };
  }

  /** Plays the suite with its own flags and these. */
  play(flags, variables) {
    return this.judge([".", ...this.suite.flags, ...flags], variables);
  }

  remove() {
    rmSync(this.#outer, { recursive: true, force: true });
  }
}

/**
 * `holds(stage, trial, saw)` asserts the law for one trial. It calls `saw` with what occurred, and each of `occurs`
 * must in some trial, so that the law cannot hold for want of a suite that would break it. The `examples` are
 * tried first, whatever the seed.
 */
export function law(name, trials, { runs, occurs, examples = [] }, holds) {
  const { seed, numRuns } = seeded(runs);
  const settings = { seed, numRuns: numRuns + examples.length, examples: examples.map((trial) => [trial]) };
  const seen = new Set();
  let shrinks = -1;
  const property = fc.asyncProperty(trials, async (trial) => {
    if (shrinks >= 0 && ++shrinks > MOST_SHRINKS) return;
    const stage = new Stage(build(trial.recipe));
    try {
      await holds(stage, trial, (what) => seen.add(what));
    } catch (error) {
      shrinks = Math.max(shrinks, 0);
      throw new Error(`${error.message}\nTo see it again:\n\n${stage.script.join("\n")}\n`);
    } finally {
      stage.remove();
    }
  });
  test(
    name,
    async () => {
      // The script says all that fast-check's print of the recipe would.
      await fc.assert(property, settings).catch((error) => {
        throw new Error(`${error.message.split("\n", 2).join(" ")}\n${error.cause?.message ?? error.message}`);
      });
      expect(
        occurs.filter((what) => !seen.has(what)),
        "what no trial came to",
      ).toEqual([]);
    },
    (settings.numRuns + MOST_SHRINKS) * 30_000,
  );
}
