import { describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { playRondo, read, SCRIPTED_WORDS, script } from "../support/rondos.ts";

const server = script(() => {
  const texts = [];
  const token = `tok-${crypto.randomUUID()}`;
  return {
    // A sticky server answers every row as it did the first.
    say: {
      run({ text }) {
        texts.push(text);
        return process.argv.includes("sticky") ? texts[0] : text;
      },
    },
    cut: { run: ({ text }) => `key ${text.slice(0, 10)}…` },
    login: { run: () => JSON.stringify({ user: process.env.WHO ?? "ann", session: token }) },
    ticket: { run: () => `tok-${crypto.randomUUID()}` },
    env: { run: () => process.env[process.env.WHICH] },
  };
});

const SNAP = "t.rondo.yaml.snap";
const PLAIN = SCRIPTED_WORDS.join(" ");
const STICKY = ["--server", `${PLAIN} sticky`];
const [ANN, BOB] = ["Ann7hunter2Xw9", "Bob3opensesameQ"];
const update = (rondo, options) => playRondo(rondo, { server, ...options, args: ["--update"] });
const again = ({ cwd }, args = [], env = {}) => play(["t.rondo.yaml", ...args], { cwd, env });
const statuses = ({ cases }) => cases.map(({ status }) => status);
const casesOf = (run) => Bun.YAML.parse(read(run, SNAP)).cases;

describe("rows that differ only in a secret", () => {
  const rondo = `data: [{ password: ${ANN} }, { password: ${BOB} }]\nrondo: [{ tool: say, args: { text: <<password>> } }]`;
  const named = {
    "password=***": { say: "<<secret password>>" },
    "password=*** (secret 2)": { say: "<<secret password>>" },
  };

  test("keep their own baselines, which name the column", async () => {
    const run = await update(rondo);
    expect([casesOf(run), (await again(run, ["--snapshot"])).code]).toEqual([named, 0]);
  });

  test("fail where one gets the other's", async () => {
    const run = await again(await update(rondo), STICKY);
    expect(statuses(run)).toEqual(["passed", "failed"]);
    expect(run.cases[1].steps[0].diff).toEndWith("+ <<secret password of password=***>>");
    expect(statuses(await playRondo(rondo, { server, args: [...STICKY, "--against", PLAIN] }))).toEqual([
      "passed",
      "failed",
    ]);
  });

  test("find the baselines that hold it in the clear, until --update takes it out", async () => {
    const cases = { [`password=${BOB}`]: { say: BOB }, [`password=${ANN}`]: { say: ANN } };
    const files = { [SNAP]: JSON.stringify({ format: 1, cases }) };
    const run = await playRondo(rondo, { server, files, args: ["--snapshot"] });
    expect([run.code, statuses(await again(run, STICKY))]).toEqual([0, ["passed", "failed"]]);
    await again(run, ["--update"]);
    expect(casesOf(run)).toEqual(named);
  });
});

test("one variable's secret does not pass for another's", async () => {
  const env = { A_TOKEN: `${ANN}${ANN}`, B_TOKEN: `${BOB}${BOB}` };
  const run = await update("rondo: [{ tool: env }]", { env: { ...env, WHICH: "A_TOKEN" } });
  expect(read(run, "t.rondo.yaml")).toContain("<<secret env.A_TOKEN>>");
  const codes = ["A_TOKEN", "B_TOKEN"].map(async (WHICH) => (await again(run, [], { ...env, WHICH })).code);
  expect(await Promise.all(codes)).toEqual([0, 1]);
});

test("the secret that another row has captured does not pass for a row's own", async () => {
  const run = await update(`secrets: [s]
data: [{ n: 1 }, { n: 2 }]
rondo: [{ tool: ticket, args: { n: <<n>> }, echo: s }, { tool: say, args: { text: <<s>> } }]`);
  const sticky = await again(run, STICKY);
  expect([(await again(run)).code, statuses(sticky)]).toEqual([0, ["passed", "failed"]]);
  expect(JSON.stringify(sticky.cases[1])).toContain("<<secret another s>>");
});

test("a baseline holds no piece of a secret that the server has cut", async () => {
  const run = await update(`data: [{ password: ${ANN} }]\nrondo: [{ tool: cut, args: { text: <<password>> } }]`);
  expect([casesOf(run), (await again(run, ["--snapshot"])).code]).toEqual([{ "password=***": { cut: "key ***…" } }, 0]);
});

test("a baseline names the secret that a later step captures, and is still held to the rest", async () => {
  const run = await update(
    "secrets: [s]\nrondo: [{ name: peek, tool: login }, { tool: login, grab: session, echo: s }]",
  );
  expect(read(run, "t.rondo.yaml")).not.toContain("tok-");
  const other = await again(run, [], { WHO: "bob" });
  expect([(await again(run)).code, statuses(other)]).toEqual([0, ["passed", "failed", "failed"]]);
  expect(other.stdout).not.toContain("tok-");
});
