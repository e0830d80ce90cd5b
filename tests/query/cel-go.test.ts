import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { fixedPoint, plainDecimal, scientific } from "../../src/language/cel/decimals.ts";
import { seeded } from "../support/property.ts";
import { MIRROR, playRondo } from "../support/rondos.ts";
import { evaluate, outcome } from "./evaluate.ts";

const gives = (cases) => test.each(cases)("%s", (source, value) => expect(outcome(source)).toEqual(value));
const refuses = (cases) =>
  test.each(cases)("%s is an error", (source, message) => expect(evaluate(source).error?.message).toContain(message));

describe("strings are counted in code points", () => {
  gives([
    ["size('a😀b')", 3],
    ["'a😀b'.charAt(1)", "😀"],
    ["'a😀b'.charAt(3)", ""],
    ["'😀😀b'.indexOf('b')", 2],
    ["'😀a😀a'.indexOf('a', 2)", 3],
    ["'😀a😀a'.lastIndexOf('😀')", 2],
    ["'😀a😀a'.lastIndexOf('a', 2)", 1],
    ["'😀a'.lastIndexOf('')", 2],
    ["'😀ab😀'.substring(1)", "ab😀"],
    ["'😀ab😀c'.substring(2, 4)", "b😀"],
    ["'a😀b'.split('')", ["a", "😀", "b"]],
    ["'a😀b'.replace('', '-')", "-a-😀-b-"],
    ["'a😀b'.reverse()", "b😀a"],
    ["'\\uff5e' < '😀' && '😀' >= '\\uff5e'", true],
    ["'😀' < '😁' && 'a' < 'ab' && 'a' <= 'a' && !('a' > 'a')", true],
  ]);
  refuses([
    ["'😀'.charAt(2)", "index 2 is outside a text of 1 character"],
    ["'😀'.substring(0, 2)", "index 2 is outside"],
    ["'abc'.substring(2, 1)", "cannot start at 2 and end at 1"],
    ["'abc'.indexOf('a', -1)", "index -1 is outside"],
  ]);
});

describe("limits and edges of the string functions", () => {
  gives([
    ["'a,b,c'.split(',', 2)", ["a", "b,c"]],
    ["'a,b,c'.split(',', 1)", ["a,b,c"]],
    ["'a,b,c'.split(',', 0)", []],
    ["'a,b,c'.split(',', -1)", ["a", "b", "c"]],
    ["'a,b'.split(',', 4294967296)", ["a", "b"]],
    ["'abc'.split('', 2)", ["a", "bc"]],
    ["''.split(',')", [""]],
    ["''.split('')", []],
    ["'aaa'.replace('a', 'b', -1)", "bbb"],
    ["'aaa'.replace('a', 'b', 0)", "aaa"],
    ["'aaa'.replace('a', '$&', 2)", "$&$&a"],
    ["'ab'.replace('', '-', 2)", "-a-b"],
    ["''.replace('', '-')", "-"],
    ["''.indexOf('a', 0)", -1],
    ["'abc'.indexOf('c', 9)", -1],
    ["'abc'.indexOf('', 3)", 3],
    ["'abc'.lastIndexOf('c', 9)", -1],
    ["strings.quote('\\000\\a\"\\n')", '"\0\\a\\"\\n"'],
  ]);
});

describe("format", () => {
  gives([
    ["'%d of %d'.format([3.0, 2.5])", "3 of 2.5"],
    ["'%.1f'.format([3])", "3.0"],
    ["'%.2f %.0f %.0f'.format([2.675, 2.5, 3.5])", "2.67 2 4"],
    ["'%e %.1e %.0e'.format([0.00015, 9.99, 0.0])", "1.500000e-04 1.0e+01 0e+00"],
    ["'%s %s'.format([1e21, 1e-7])", "1000000000000000000000 0.0000001"],
    ["'%s'.format([{'a': [null], 'B': duration('1.5s')}])", "{B: 1.5s, a: [null]}"],
    ["'%x %X %o %b 100%%'.format([-255, 'é', 8u, true])", "-ff C3A9 10 1 100%"],
  ]);
  refuses([
    ["'%d'.format(['1'])", "%d cannot format a value of type string"],
    ["'%s %s'.format([1])", "takes 2 values, but was given 1"],
    ["'%s'.format([1, 2])", "takes 1 value, but was given 2"],
    ["'5%'.format([])", "% must be followed by"],
  ]);

  test.each([
    ["plain", plainDecimal],
    ["scientific", (value) => scientific(value, 16)],
    ["fixed-point", (value) => fixedPoint(value, 1074)],
  ])("the %s spelling of a double reads back as it", (_, spell) => {
    fc.assert(
      fc.property(fc.double(), (value) => Object.is(Number(spell(value)), value)),
      seeded(300),
    );
  });
});

describe("times", () => {
  gives([
    ["timestamp('2024-02-29T23:30:00-01:00')", "2024-03-01T00:30:00Z"],
    ["timestamp('2026-01-01T00:00:00.500Z')", "2026-01-01T00:00:00.5Z"],
    ["timestamp('2026-01-01T00:00:10.1234567891Z')", "2026-01-01T00:00:10.123456789Z"],
    ["timestamp('2026-12-31T23:59:59.9999Z').getFullYear()", 2026],
    ["timestamp('0050-03-01T00:00:00Z').getFullYear()", 50],
    ["timestamp('2024-12-31T12:00:00Z').getDayOfYear()", 365],
    ["timestamp('2026-07-01T22:30:00Z').getHours('Europe/Oslo')", 0],
    ["timestamp('2026-07-01T00:00:00Z').getMinutes('Asia/Kathmandu')", 45],
    ["timestamp('2026-07-01T00:00:00Z').getDate('America/St_Johns')", 30],
    ["timestamp('2026-07-01T00:00:00Z').getHours('-0:30')", 23],
    ["timestamp('2026-07-01T05:00:00Z').getHours('UTC')", 5],
    ["duration('1m1.5s').getMilliseconds()", 61_500],
    ["int(duration('2s'))", 2_000_000_000],
    ["duration('-500ms')", "-0.5s"],
    ["duration('1\\u03bcs') == duration('1us')", true],
  ]);
  refuses([
    ["timestamp('2026-02-30T00:00:00Z')", "does not exist"],
    ["timestamp('2026-02-29T00:00:00Z')", "does not exist"],
    ["timestamp('2026-04-31T00:00:00Z')", "does not exist"],
    ["timestamp('2026-01-01T24:00:00Z')", "does not exist"],
    ["timestamp('2026-13-01T00:00:00Z')", "does not exist"],
    ["timestamp('2026-01-01T00:00:00')", "is not a timestamp"],
    ["timestamp(1767225600000)", "the years 1 to 9999"],
    ["timestamp(0).getHours('Mars/Olympus')", '"Mars/Olympus" is not a time zone'],
    ["duration('')", '"" is not a duration'],
    ["duration('3d')", '"3d" is not a duration'],
  ]);

  test.each(["America/New_York", "Australia/Lord_Howe"])("are the same under TZ=%s", async (TZ) => {
    const rules = [
      "timestamp('2026-03-08T02:30:00Z').getHours() == 2",
      "timestamp('2026-10-04T02:15:00Z').getMinutes('UTC') == 15",
      "timestamp('2026-07-01T00:00:00Z').getDayOfYear() == 181",
    ];
    const steps = rules.map((rule) => ({ tool: "mirror", expect: { rule } }));
    const run = await playRondo(`rondo: ${JSON.stringify(steps)}`, { server: MIRROR, env: { TZ } });
    expect(run.statuses).toEqual(["passed", "passed", "passed"]);
  });
});

describe("conversions, numbers and maps", () => {
  gives([
    ["bool('T') && !bool('F')", true],
    ["size(string(bytes('\\ufeffa')))", 2],
    ["18446744073709551615u / 1u == 18446744073709551615u", true],
    ["has({'a': null}.a) && 'a' in {'a': null} && !('b' in {'a': null})", true],
  ]);
  refuses([
    ["bool('yes')", '"yes" is neither true nor false'],
    ["double('1e999') > 0", "too large for a double"],
    ["1u % 0u", "cannot divide by zero"],
    ["1e308 * 10.0 - 1e308 * 10.0 < 1", "whether NaN is less or greater"],
  ]);
});

describe("an error quotes a value whole or not at all", () => {
  const sources = [
    ...["int", "uint", "double", "bool", "timestamp", "duration"].map((name) => `${name}(secret)`),
    "timestamp(0).getHours(secret)",
    "{'a': 1}[secret]",
    "{secret: 1, secret: 2}",
    "'a'.matches(secret)",
    "secret.format([])",
  ];
  test.each(sources.flatMap((source) => [3, 40].map((repeats) => [source, repeats])))("%s, %d", (source, repeats) => {
    const secret = `Key%[${"Zq8vXw3Lp0".repeat(repeats)}`;
    const { message } = evaluate(source, JSON.stringify({ secret })).error;
    expect(message.replaceAll(secret, "***")).not.toContain("Zq8v");
  });
});
