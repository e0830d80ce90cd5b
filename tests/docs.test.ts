import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { lazy } from "../src/base/lazy.ts";
import { ALL_FLAGS } from "../src/cli/route.ts";
import { rondoKeys } from "../src/rondo/parse/editor-schema.ts";
import { folder } from "./support/folder.ts";
import { binary, root } from "./support/refrain.ts";

// A block with `title="FILE"` is written to that file. In a `console` block, each `$` line is run and must exit 0, or as
// its `# exits N` says. The lines under it must appear in its output, where `…` stands for anything.
// A page's first block has the binary alone, unless the page has said what to install.

const pages = ["README.md", ...new Bun.Glob("docs/*.md").scanSync(root)].map((file) => ({
  file,
  text: readFileSync(join(root, file), "utf8"),
}));
const timeless = (text) => text.replace(/\b[\d.]+m?s\b/g, "TIME");

function runExample(example, cwd) {
  const [command, ...shown] = example.trimEnd().split("\n");
  const env = {
    ...process.env,
    PATH: `${dirname(binary)}:${process.env.PATH}`,
    TMPDIR: folder(),
    GITHUB_ACTIONS: "",
    NO_COLOR: "1",
  };
  const { exitCode, stdout } = Bun.spawnSync(["bash", "-c", `exec 2>&1\n${command}`], { cwd, env });
  const output = timeless(`${stdout}`);
  expect(exitCode, `${command}\n${output}`).toBe(Number(/# exits (\d+)$/.exec(command)?.[1] ?? 0));
  for (const piece of timeless(shown.join("\n")).split("…")) expect(output, command).toContain(piece.trim());
}

test.each(pages.filter(({ text }) => text.includes("```console")))(
  "the examples in $file work as shown",
  ({ text }) => {
    const cwd = folder();
    const addCheckout = lazy(() => {
      for (const name of ["node_modules", "data"]) symlinkSync(join(root, name), join(cwd, name));
    });
    if (text.split("```console")[0].includes("npm install")) addCheckout();
    for (const [, info, body] of text.matchAll(/^```(\S.*)\n([\s\S]*?)^```$/gm)) {
      const title = /title="(.+)"/.exec(info)?.[1];
      if (title) {
        mkdirSync(dirname(join(cwd, title)), { recursive: true });
        writeFileSync(join(cwd, title), body);
      }
      if (info !== "console") continue;
      for (const example of body.split(/^\$ /m).slice(1)) runExample(example, cwd);
      addCheckout();
    }
  },
  180_000,
);

test.each(pages)("the links in $file lead somewhere", ({ file, text }) => {
  const links = [...text.replace(/```[\s\S]*?```|`.*?`/g, "").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(root, dirname(file), path) : join(root, file);
    if (!existsSync(target)) return true;
    const headings = anchor && readFileSync(target, "utf8").match(/(?<=^#+ ).*/gm);
    return (
      anchor &&
      !headings.some(
        (heading) =>
          heading
            .toLowerCase()
            .replace(/[^\w -]/g, "")
            .replaceAll(" ", "-") === anchor,
      )
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README's index has every page", () => {
  const [readme, ...others] = pages;
  const index = readme.text.slice(readme.text.indexOf("## Manual"));
  expect(others.map(({ file }) => file).filter((file) => !index.includes(`](${file})`))).toEqual([]);
});

describe("the manual names", () => {
  const manual = pages.map(({ text }) => text).join("\n");

  test("every flag", () => {
    const internal = ["version"];
    expect(
      ALL_FLAGS.map(({ name }) => name).filter((flag) => !internal.includes(flag) && !manual.includes(`--${flag}`)),
    ).toEqual([]);
  });

  test("every key of a rondo", () => {
    expect(rondoKeys().filter((key) => !new RegExp(`[\`{ ]${key}[\`:]`).test(manual))).toEqual([]);
  });
});
