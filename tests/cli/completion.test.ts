import { describe, expect, test } from "bun:test";
import { dirname } from "node:path";
import { COMMANDS } from "../../src/cli/commands.ts";
import { folder } from "../support/folder.ts";
import { binary, refrain } from "../support/refrain.ts";

async function candidates(...words) {
  const { stdout } = await refrain(["completion", "--after", ...words]);
  return stdout.match(/^[^\t\n]+/gm) ?? [];
}

test("the first word is any command", async () => {
  expect(await candidates("")).toEqual(Object.keys(COMMANDS));
});

test.each(Object.entries(COMMANDS))("%s has its own flags", async (name, { flags }) => {
  const offered = (await candidates(name, "--")).filter((flag) => !["--help", "--no-config"].includes(flag));
  expect(offered).toEqual(flags.map((flag) => `--${flag.name}`));
});

test.each([
  [
    ["docs", "--output", ""],
    ["markdown", "json"],
  ],
  [["--data", ""], []],
  [["-j", ""], []],
  [["hum", "node", "--"], []],
  [["play", "--", "--"], []],
  [
    ["completion", ""],
    ["bash", "zsh", "fish"],
  ],
])("after %j come %j", async (words, expected) => {
  expect(await candidates(...words)).toEqual(expected);
});

test("an unknown shell is exit code 2", async () => {
  const stderr = expect.stringContaining("bash, zsh and fish");
  expect(await refrain(["completion", "powershell"])).toMatchObject({ code: 2, stdout: "", stderr });
});

/** What is typed before Tab, and the last word after it. */
const TABS = {
  "refrain vali": "validate",
  "refrain un": "units.rondo.yaml",
  "refrain units.rondo.yaml --shar": "--shard",
  "refrain load --vu": "--vus",
  "refrain --output ju": "junit",
  "refrain --data my": "my rows.csv",
  "refrain help chang": "changelog",
  "refrain hum node un": "units.rondo.yaml",
};

const options = () => {
  const cwd = folder({ "units.rondo.yaml": "", "my rows.csv": "", "junk.txt": "" });
  return { cwd, env: { PATH: `${dirname(binary)}:${process.env.PATH}`, HOME: folder(), TERM: "xterm", PS1: "ready>" } };
};

/** Types each line and Tab at a real prompt, and has the shell print the last word that it then holds. */
async function tabbed(shell, setup) {
  const lines = Object.keys(TABS).map((line) => `${line}\t\x01last \r`);
  const keys = [`${setup}; last() { echo "<\${@: -1}>"; }\r`, ...lines, "exit\r"];
  let [screen, typed] = ["", 0];
  const data = (terminal, chunk) => {
    screen += Buffer.from(chunk);
    // Each shell switches bracketed paste on when its editor starts to read a line.
    if (screen.split("\x1b[?2004h").length - 1 > typed && typed < keys.length) terminal.write(keys[typed++]);
  };
  await Bun.spawn(shell, { ...options(), terminal: { cols: 200, rows: 50, data } }).exited;
  return screen.match(/(?<=<)[\w. -]+(?=>\r)/g);
}

describe("Tab completes commands, flags, values, topics and files in", () => {
  test.skipIf(!Bun.which("bash"))("bash", async () => {
    expect(await tabbed(["bash", "--norc"], 'eval "$(refrain completion bash)"')).toEqual(Object.values(TABS));
  });

  test.skipIf(!Bun.which("zsh")).each([
    ["zsh", 'compinit -u; eval "$(refrain completion zsh)"'],
    ["zsh, from a file", "refrain completion zsh > ~/_refrain; fpath+=~; compinit -u"],
  ])("%s", async (_, setup) => {
    expect(await tabbed(["zsh", "-f"], `bindkey -e; autoload compinit; ${setup}`)).toEqual(Object.values(TABS));
  });

  test.skipIf(!Bun.which("fish"))("fish", () => {
    const asks = Object.keys(TABS).map((line) => `complete -C '${line}'`);
    const { stdout } = Bun.spawnSync(
      ["fish", "-c", ["refrain completion fish | source", ...asks].join(";")],
      options(),
    );
    expect(`${stdout}`.match(/^[^\t\n]+/gm)).toEqual(Object.values(TABS));
  });
});
