import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, playRondo, read, SCRIPTED, script } from "../support/rondos.ts";

const ARTIFACTS = ["--artifacts", "out"];
const filesIn = (cwd, dir = "out") => [...new Bun.Glob("**").scanSync({ cwd: join(cwd, dir), dot: true })].sort();

describe("--artifacts on a real server", async () => {
  const rondo = `${EVERYTHING}case: <<name>>
rondo:
  - { tool: echo, args: { message: <<text>> } }
  - { tool: get-tiny-image, expect: { contains: <<wanted>> } }
`;
  const long = "0123456789".repeat(5000);
  const table = `name,text,wanted\nfine,a,image\n../../escape,${long},absent\n`;
  const run = await playRondo(rondo, { table, args: ARTIFACTS });
  const { artifacts } = run.cases[1];

  test("keeps the failed case alone, under names that no cell steers", () => {
    const ofCase = ["1-reply.json", "1-request.json", "2-image-1.png", "2-reply.json", "2-request.json", "failure.txt"];
    const expected = [...ofCase.map((name) => `t/row-2/${name}`), "t/server-default.log"];
    expect(filesIn(run.cwd)).toEqual(["refrain-artifacts.jsonl", ...expected]);
    expect(artifacts.files.toSorted()).toEqual(expected.map((file) => `out/${file}`));
  });

  test("keeps requests and replies whole, also of the steps that passed", () => {
    const [request, reply] = ["request", "reply"].map((part) => JSON.parse(read(run, `out/t/row-2/1-${part}.json`)));
    expect(request).toEqual({ method: "tools/call", params: { name: "echo", arguments: { message: long } } });
    expect(reply).toEqual({ result: { content: [{ type: "text", text: `Echo: ${long}` }] } });
    expect(read(run, "out/t/row-2/failure.txt")).toContain(long);
  });

  test("writes the image as a file", () => {
    const { data } = JSON.parse(read(run, "out/t/row-2/2-reply.json")).result.content.find(
      ({ type }) => type === "image",
    );
    expect(readFileSync(join(run.cwd, "out/t/row-2/2-image-1.png")).toString("base64")).toBe(data);
  });

  test("keeps the server's stderr from its start", () =>
    expect(read(run, "out/t/server-default.log")).toMatch(/^Starting/));

  test("every format links to it, also after refrain report", async () => {
    for (const report of [run, await play(["report", run.paths.tap], { cwd: run.cwd })]) {
      const { stdout, cases, tap, junit, csv, html, paths } = report;
      expect(stdout).toMatch(/artifacts +out\/t\/row-2\n/);
      expect(cases.map((one) => one.artifacts)).toEqual([undefined, artifacts]);
      expect([tap.points[1].diag.artifacts, csv.column("artifacts")[1]]).toEqual(["out/t/row-2", "out/t/row-2"]);
      expect(junit.cases[1].output.split("\n")).toEqual(artifacts.files.map((file) => `[[ATTACHMENT|${file}]]`));
      const links = JSON.parse(/"links":(\[.*?\]\])/.exec(html.text)[1]);
      const targets = links.map(([, href]) => resolve(dirname(paths.html), decodeURIComponent(href)));
      expect(targets).toEqual(artifacts.files.map((file) => join(run.cwd, file)));
    }
  });
});

const server = script(() => {
  const encoded = (text) => Buffer.from(text, "latin1").toString("base64");
  const log = (text) => new Promise((resolve) => process.stderr.write(text, () => setTimeout(resolve, 5)));
  return {
    say: { run: ({ text }) => log(`said ${text}\n`).then(() => String(text)) },
    die: { run: () => log("last words\n").then(() => process.exit(1)) },
    login: { run: () => log("issued tok-9f8e7d6c\n").then(() => "tok-9f8e7d6c") },
    leak: {
      async run({ text }) {
        await log(`key: ${text.slice(0, 6)}`);
        await log(`${text.slice(6)}\nBasic ${encoded(`user:${text}`)}\n`);
        const content = [
          { type: "text", text: `x${encoded(`ab${text}`)}` },
          { type: "image", mimeType: "image/png", data: encoded(`\x89PNG\xff${text}`) },
          { type: "resource", resource: { uri: "a://b", mimeType: "text/plain", blob: encoded(`key=${text}`) } },
          { type: "image", mimeType: "image/../../x", data: encoded("\xffplain") },
        ];
        return { content, structuredContent: { [text]: 1 } };
      },
    },
  };
});
const SAY = "rondo:\n  - { tool: say, args: { text: <<text>> }, expect: { equals: fine } }\n";
const project = (files) => folder({ "server.mjs": server, "t.rondo.yaml": `${SCRIPTED}data: t.csv\n${SAY}`, ...files });

describe("secrets", async () => {
  const secret = "open/sesame+1234";
  const rondo = `secrets: [key, token]
rondo:
  - { tool: login, echo: token }
  - { tool: leak, args: { text: <<key>> }, expect: { equals: fine } }
`;
  const run = await playRondo(rondo, { server, table: `key\n${secret}\n`, args: ARTIFACTS });
  const texts = filesIn(run.cwd).map((file) => read(run, `out/${file}`));

  test("are in no file and no report, plain or in base64", () => {
    const all = [...texts, run.stdout, run.json && JSON.stringify(run.json)].join("\n");
    const decoded = all
      .match(/[\w+/]{8,}/g)
      .flatMap((word) => [0, 1, 2, 3].map((at) => Buffer.from(word.slice(at), "base64")));
    expect([all, ...decoded].join("\n")).not.toMatch(/sesame|9f8e7d6c/);
  });

  test("are masked in a log across chunks, and from before they were captured", () => {
    expect(read(run, "out/t/server-default.log")).toMatch(/^issued \*\*\*\nkey: \*\*\*\nBasic dXNlcj\w*\*\*\*/);
  });

  test("are masked in a blob of text, and an image that holds one is withheld", () => {
    expect(filesIn(run.cwd, "out/t/row-1").filter((name) => !name.endsWith(".json"))).toEqual([
      "2-blob-1.txt",
      "2-image-2.bin",
      "failure.txt",
    ]);
    expect(read(run, "out/t/row-1/2-blob-1.txt")).toBe("key=***");
    expect(JSON.parse(read(run, "out/t/row-1/2-reply.json")).result.content[1].data).toContain("withheld");
  });
});

describe("the folder", () => {
  test("loses an earlier run's evidence and keeps the user's files", async () => {
    const cwd = project({
      "t.csv": "text\nbad\nworse\n",
      "out/notes.txt": "mine",
      "out/refrain-artifacts.jsonl": "mine too",
    });
    await refrain(["t.rondo.yaml", ...ARTIFACTS], { cwd });
    writeFileSync(join(cwd, "out/t/row-1/failure.txt"), "annotated");
    writeFileSync(join(cwd, "t.csv"), "text\nfine\n");
    const passing = await refrain(["t.rondo.yaml", ...ARTIFACTS], { cwd });
    const left = ["notes.txt", "refrain-artifacts-2.jsonl", "refrain-artifacts.jsonl", "t/row-1/failure.txt"];
    expect([passing.code, filesIn(cwd)]).toEqual([0, left]);
    expect(passing.stderr).toMatch(/earlier run's evidence stays.*out\/t\/row-1\/failure.txt/);

    writeFileSync(join(cwd, "t.csv"), "text\nbad\n");
    const failing = await play(["t.rondo.yaml", ...ARTIFACTS], { cwd });
    expect(failing.cases[0].artifacts.folder).toBe("out/t-2/row-1");
    await refrain(["t.rondo.yaml", "--no-such-flag", ...ARTIFACTS], { cwd });
    expect(filesIn(cwd)).toEqual(left);
    expect(
      ["notes.txt", "refrain-artifacts.jsonl", "t/row-1/failure.txt"].map((file) => read({ cwd }, `out/${file}`)),
    ).toEqual(["mine", "mine too", "annotated"]);
  });

  test("is shared by shards that run at once, which remove only other runs' evidence", async () => {
    const cwd = project({ "t.csv": "text\na\nb\nc\n" });
    const shard = (index) =>
      refrain(["t.rondo.yaml", "--shard", `${index}/2`, "--report", `tap=${index}.tap`, ...ARTIFACTS], { cwd });
    const failures = () =>
      filesIn(cwd)
        .filter((file) => file.endsWith("failure.txt"))
        .map(dirname);
    await refrain(["t.rondo.yaml", ...ARTIFACTS], { cwd });
    await Promise.all([shard(1), shard(2)]);
    await shard(1);
    const folders = ["shard-1-of-2/t/row-1", "shard-1-of-2/t/row-3", "shard-2-of-2/t/row-2"];
    expect(failures()).toEqual(folders);
    const { cases } = await play(["report", "1.tap", "2.tap"], { cwd });
    expect(cases.map(({ artifacts }) => artifacts.folder).sort()).toEqual(folders.map((path) => `out/${path}`));

    writeFileSync(join(cwd, "t.csv"), "text\nfine\nfine\n");
    await shard(1);
    expect(filesIn(cwd)).toEqual([]);
  });

  test("that is a file ends the run before a server starts", async () => {
    const run = await playRondo(SAY, { server, table: "text\nfine\n", files: { out: "mine" }, args: ARTIFACTS });
    expect([run.code, run.starts, read(run, "out")]).toEqual([3, [], "mine"]);
    expect(run.json.errors.map(({ message }) => message)).toEqual(["cannot write out: a file has that name"]);
  });
});

test.each([["--parallel=2"], ["--reuse-server"]])(
  "with %s, each rondo's failure links to its server's log",
  async (flag) => {
    const rondo = (text) => `${SCRIPTED}keys: { text: ${text} }\n${SAY}`;
    const cwd = folder({ "server.mjs": server, "a/t.rondo.yaml": rondo("one"), "b/t.rondo.yaml": rondo("two") });
    const { cases } = await play(["a", "b", flag, ...ARTIFACTS], { cwd });
    expect(cases.map(({ artifacts }) => artifacts.folder)).toEqual(["out/a-t/case-1", "out/b-t/case-1"]);
    const logs = cases.map(({ artifacts }) => read({ cwd }, artifacts.files.at(-1)));
    expect(logs).toEqual(
      flag === "--reuse-server" ? Array(2).fill("said one\nsaid two\n") : ["said one\n", "said two\n"],
    );
  },
);

test("a known bug keeps nothing, and one that passes keeps its call", async () => {
  const run = await playRondo(`xfail: BUG-1\n${SAY}`, {
    server,
    table: "text\nbad\nfine\n",
    args: [...ARTIFACTS, "--report=otlp=spans.json"],
  });
  expect(run.cases.map(({ artifacts }) => artifacts?.folder)).toEqual([undefined, "out/t/row-2"]);
  expect(read(run, "out/t/row-2/1-reply.json")).toContain("fine");
  expect(read(run, "spans.json")).toMatch(/refrain.stderr[^}]*said bad.*refrain.artifacts[^}]*out\/t\/row-2/s);
});

test("a log spans a crash and the restart, and a service has its own", async () => {
  const rondo = `services:
  db: { command: sh, args: [-c, "echo db is up; exec sleep 600"], ready: { log: is up } }
rondo:
  - { tool: <<tool>>, args: { text: again } }
`;
  const run = await playRondo(rondo, { server, table: "tool\ndie\nsay\n", args: ARTIFACTS });
  expect(read(run, "out/t/server-default.log")).toMatch(
    /^last words\n+\(Refrain starts the server again here\)\nsaid again\n$/,
  );
  expect(read(run, "out/t/service-db.log")).toBe("db is up\n");
  expect(existsSync(join(run.cwd, "out/t/row-1/1-reply.json"))).toBe(false);
});

test("a run that ends on a failed before keeps that call and the log", async () => {
  const before = "before:\n  - { tool: say, args: { text: locked }, expect: { equals: open } }\n";
  const run = await playRondo(before + SAY, { server, table: "text\nfine\n", args: ARTIFACTS });
  expect([run.code, run.stderr]).toEqual([3, expect.stringContaining("its evidence is in out/stopped")]);
  expect(filesIn(run.cwd, "out/stopped")).toEqual([
    "1-reply.json",
    "1-request.json",
    "failure.txt",
    "server-default.log",
  ]);
});

test("a long loop keeps its failure and the calls around it", async () => {
  const rondo = `rondo:\n  - { tool: mirror, loop: ${JSON.stringify(Array.from({ length: 200 }, (_, index) => index + 1))}, args: { n: <<item>> }, expect: { not_contains: <<bad>> } }\n`;
  const run = await playRondo(rondo, { server: script(() => ({ mirror: {} })), table: "bad\n120\n", args: ARTIFACTS });
  const numbers = filesIn(run.cwd, "out/t/row-1")
    .flatMap((name) => /^(\d+)-request/.exec(name)?.[1] ?? [])
    .map(Number);
  expect([numbers.length, Math.min(...numbers), Math.max(...numbers)]).toEqual([51, 95, 145]);
});
