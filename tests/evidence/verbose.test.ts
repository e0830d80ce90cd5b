import { describe, expect, test } from "bun:test";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, MIRROR, playRondo } from "../support/rondos.ts";

describe("--verbose", async () => {
  const rondo = `${EVERYTHING}before:
  - { name: greet, tool: echo, args: { message: hello } }
rondo:
  - { name: add, tool: get-sum, args: { a: <<a>>, b: 1 }, echo: sum }
  - { set: { twice: "int(a) * 2" } }
  - { name: forgiven, tool: echo, args: { message: "[[ATTACHMENT|mine.txt]]" }, expect: { equals: x }, ignore_errors: true }
`;
  const table = `a\n${Array.from({ length: 201 }, (_, index) => index).join("\n")}\n`;
  const run = await playRondo(rondo, { table, args: ["--verbose"] });

  test("keeps the arguments and output of steps that pass", () => {
    expect(run.cases[2].steps).toMatchObject([
      { sent: '{"a":2,"b":1}', output: "The sum of 2 and 1 is 3." },
      { output: "twice = 4" },
      { status: "passed", sent: expect.stringContaining("mine.txt") },
    ]);
  });

  test("shows the last row of a long table in every format, and after refrain report", async () => {
    for (const { stdout, tap, junit, csv, html } of [run, await play(["report", run.paths.tap])]) {
      const texts = [stdout, tap.points[200].diag.steps, junit.cases[200].output, csv.column("steps")[200], html.text];
      for (const text of texts) expect(text).toContain("The sum of 200 and 1 is 201.");
    }
  });

  test("shows hooks as notes", () => expect(run.stderr).toMatch(/before step "greet" passed.*output +Echo: hello/s));

  test("lets no output attach a file to JUnit", () => expect(run.junit.text).not.toContain("[[ATTACHMENT|"));
});

test("--verbose masks a secret that only a later step captures, and lists cases beside a machine format", async () => {
  const rondo = `server: { command: ${JSON.stringify(process.execPath)}, args: [server.mjs] }
secrets: [token]
rondo:
  - { tool: say, args: { text: "token=open-sesame" }, echo: reply, name: log in }
  - { set: { token: "reply.substring(6)" } }
`;
  const files = { "t.yaml": rondo, "server.mjs": MIRROR };
  const { stdout, stderr } = await refrain(["t.yaml", "--verbose", "--output", "json"], { files });
  expect(stderr).toMatch(/output +token=\*\*\*/);
  expect(stdout + stderr).not.toContain("sesame");
});

test("without --verbose, a step that passes keeps neither", async () => {
  const { cases } = await playRondo("rondo:\n  - { tool: say, args: { text: hi } }\n", { server: MIRROR });
  expect(Object.keys(cases[0].steps[0])).not.toContainAnyValues(["sent", "output"]);
});
