import { describe, expect, test } from "bun:test";
import { Exit, FatalError } from "../../src/base/fatal.ts";
import { previewOf } from "../../src/rondo/analysis/preview-steps.ts";
import { withEnvironment } from "../../src/run/environment/environment-pool.ts";
import { playSteps } from "../../src/run/step/play-steps.ts";
import { previewStep } from "../../src/run/step/resolve.ts";
import { prepared } from "./fake-servers.ts";

/** Plays the first row. `outline` has each result as `name status`. */
async function play(steps, { top = "", onCall } = {}) {
  const setup = await prepared(`${top}\nrondo: ${steps}`, { onCall: (params) => onCall?.(params, setup.controller) });
  const { rondo, rows, context, log } = setup;
  const played = await withEnvironment(rondo, context, rows[0], (environment) =>
    playSteps(rondo.plan.steps, environment.contextFor(rows[0])),
  );
  const preview = Array.from(previewOf(rondo).row(rows[0]), previewStep);
  return { ...played, preview, log, outline: played.results.map(({ name, status }) => `${name} ${status}`) };
}

test("the steps after a failure still play", async () => {
  expect((await play("[{ tool: fail }, { tool: say }]")).outline).toEqual(["fail failed", "say passed"]);
});

test("a capture reaches the later steps", async () => {
  const { log } = await play("[{ tool: say, args: { text: hi }, echo: got }, { tool: say, args: { text: <<got>>! } }]");
  expect(log).toContain("main say hi!");
});

test("ignore_errors turns a failure into a pass with a note", async () => {
  const { results } = await play("[{ tool: fail, ignore_errors: true }]");
  expect(results).toMatchObject([{ status: "passed", notes: ["ignored: the tool returned an error: it broke"] }]);
});

describe("a block", () => {
  test("stops at its first failure, and then plays always", async () => {
    const { outline } = await play("[{ block: [{ tool: fail }, { tool: crash }], always: [{ tool: say }] }]");
    expect(outline).toEqual(["fail failed", "say passed"]);
  });

  test("is cleared by a rescue that passes", async () => {
    expect((await play("[{ block: [{ tool: fail }], rescue: [{ tool: say }] }]")).outline).toEqual([
      "fail passed",
      "say passed",
    ]);
  });

  test("is not cleared by a rescue that was skipped", async () => {
    const { outline } = await play("[{ block: [{ tool: fail }], rescue: [{ tool: say, when: 'false' }] }]");
    expect(outline).toEqual(["fail failed", "say skipped"]);
  });

  test("that a signal interrupts plays always, and keeps its results", async () => {
    const reason = new FatalError(Exit.interrupted, []);
    const steps =
      "[{ block: [{ name: first, tool: say }, { name: second, tool: say }], always: [{ name: last, tool: say }] }, { tool: fail }]";
    const { outline, interruptedBy } = await play(steps, { onCall: (_, controller) => controller.abort(reason) });
    expect(outline).toEqual(["first passed", "last passed"]);
    expect(interruptedBy).toBe(reason);
  });
});

describe("a loop", () => {
  test("numbers an item that comes again", async () => {
    expect((await play("[{ tool: say, loop: [a, a] }]")).outline).toEqual(["say [a] passed", "say [a (2)] passed"]);
  });

  test("asks when for each item, after the one before has captured", async () => {
    const steps =
      "[{ set: { last: '\"\"' } }, { tool: say, loop: [a, b, c], args: { text: <<item>> }, echo: last, when: last != 'b' }]";
    expect((await play(steps)).outline.slice(1)).toEqual(["say [a] passed", "say [b] passed", "say [c] skipped"]);
  });

  test("is not read at all behind a when that guards it", async () => {
    const { outline } = await play("[{ tool: say, loop: <<list>>, when: list != 'none' }]", {
      top: "keys: { list: none }",
    });
    expect(outline).toEqual(["say skipped"]);
  });
});

describe("a preview agrees with playing", () => {
  const BAD_CELLS = [
    ["is_error", "{ prompt: p, expect: { is_error: <<x>> } }", "maybe"],
    ["error_code", "{ resource: r, expect: { error_code: <<x>> } }", "many"],
    ["a pattern", "{ tool: say, expect: { matches: <<x>> } }", "("],
    ["max_duration", "{ tool: say, expect: { max_duration: <<x>> } }", "soon"],
    ["a schema", "{ tool: say, expect: { schema: { type: <<x>> } } }", "text"],
    ["a timeout", "{ tool: say, timeout: <<x>> }", "0"],
    ["a retry's delay", "{ tool: say, retry: { retries: 1, delay: <<x>> } }", "5"],
    ["a grab", "{ tool: say, grab: <<x>> }", "a.#(b"],
    ["whole arguments", "{ tool: say, args: <<x>>, expect: { is_error: true } }", "[1]"],
    ["a sleep", "{ sleep: <<x>> }", "long"],
    ["a loop", "{ tool: say, loop: <<x>> }", "1,2"],
    ["a when", "{ tool: say, when: int(x) > 1 }", "two"],
  ];

  test.each(BAD_CELLS)("on a bad cell for %s", async (_, step, cell) => {
    const { results, preview } = await play(`[${step}]`, { top: `data: [{ x: ${JSON.stringify(cell)} }]` });
    expect(results[0].status).toBe("failed");
    expect(preview[0].problems).toEqual(results[0].problems);
  });

  test("that a blank cell switches a check off", async () => {
    const { results, preview } = await play("[{ tool: say, expect: { matches: <<x>>, max_duration: <<x>> } }]", {
      top: 'data: [{ x: "" }, { x: 1s }]',
    });
    expect(results[0].status).toBe("passed");
    expect(preview[0].notes).toEqual([]);
  });

  test("that a blank equals is switched off only in a row that expects an error", async () => {
    const notesOf = async (fails) => {
      const top = `data: [{ x: "", fails: "${fails}" }]`;
      return (await play("[{ tool: fail, expect: { equals: <<x>>, is_error: <<fails>> } }]", { top })).preview[0].notes;
    };
    expect(await notesOf("")).toEqual(['expect equals: ""']);
    expect(await notesOf("yes")).toEqual(["expect is_error: yes"]);
  });

  test("on a check that reads its own step's capture", async () => {
    const { results, preview } = await play(
      "[{ tool: say, args: { text: a }, echo: got, expect: { matches: <<got>> } }]",
    );
    expect(results[0].status).toBe("passed");
    expect(preview[0].problems).toEqual([]);
  });
});
