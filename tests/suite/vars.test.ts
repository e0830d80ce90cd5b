import { describe, expect, test } from "bun:test";
import { MIRROR, playRondo } from "../support/rondos.ts";

const saying = (text, files, args, rest = "") =>
  playRondo(`${rest}\nrondo: [{ tool: say, args: { text: "${text}" }, expect: { not_contains: bad } }]`, {
    server: MIRROR,
    files,
    args: [
      ...Object.keys(files).flatMap((file) => (/\.(yaml|json)$/.test(file) ? ["--vars", file] : [])),
      ...(args ?? []),
    ],
  });
const said = (run) => run.calls.map(({ args }) => args.text);

describe("--vars", () => {
  test("wins over keys and rows, loses to a later file, and loses to -e", async () => {
    const files = { "one.yaml": "a: one\nb: one\nc: one", "two.json": '\ufeff{\r\n\t"b": "two",\r\n\t"c": "two"\r\n}' };
    const top = "keys: { a: key }\ndata: [{ b: row, d: row }]";
    expect(said(await saying("<<a>> <<b>> <<c>> <<d>>", files, ["-e", "c=typed"], top))).toEqual(["one two typed row"]);
  });

  test("keeps spellings, expands nothing, and lets a key reach into a map", async () => {
    const files = { "v.yaml": "zip: 00420\nv: 1.10\nraw: <<zip>>\nnone:\nuser: { id: 7 }" };
    const run = await saying("<<zip>> <<v>> <<raw>> [<<none>>] <<user.id>>", files);
    expect(said(run)).toEqual(["00420 1.10 <<zip>> [] 7"]);
  });

  test("names files relative to its own folder", async () => {
    const run = await saying("<<note | file>>", { "env/v.yaml": "note: note.txt", "env/note.txt": "hello" });
    expect(said(run)).toEqual(["hello"]);
  });

  test("is in a failure's rerun command, with its secrets masked", async () => {
    const files = { "v.yaml": "pin: hunter2\nurl: https://a.invalid/?api_key=0123456789" };
    const [failure] = (await saying("bad <<pin>> <<url>>", files, [], "secrets: [pin]")).cases;
    expect(failure.rerun).toBe("refrain play t.rondo.yaml --vars v.yaml");
    expect(failure.steps[0].actual).toBe("bad *** https://a.invalid/?api_key=***");
  });

  test("makes --rerun play again once a value has changed", async () => {
    const first = await saying("<<k>>", { "v.yaml": "k: old" });
    expect(said(await saying("<<k>>", { "v.yaml": "k: old" }, ["--rerun", first.paths.tap]))).toEqual([]);
    expect(said(await saying("<<k>>", { "v.yaml": "k: new" }, ["--rerun", first.paths.tap]))).toEqual(["new"]);
  });

  test("warns of a key that looks misspelled", async () => {
    const run = await saying("<<region>>", { "v.yaml": "regoin: eu" }, [], "keys: { region: us }");
    expect(run.stderr).toContain('the key "regoin" of v.yaml is not used');
  });

  test.each([
    ["", "v.yaml is empty"],
    ["- hunter2", "--vars takes a YAML or JSON map of keys and values"],
    ["pin=hunter2", "--vars takes a YAML or JSON map of keys and values"],
    ["pin: hunter2\npin: hunter2", 'the key "pin" appears twice'],
    ["pin: !hunter2", "as a tag"],
    ['pin: "hunter2', "this is not valid YAML"],
    ["pin: #hunter2", "pin is empty, because # starts a comment"],
  ])("refuses %j, and shows no value", async (text, message) => {
    const run = await saying("x", { "v.yaml": text });
    expect(run.json.errors[0].message).toContain(message);
    expect(run.stderr).not.toContain("hunter2");
  });
});
