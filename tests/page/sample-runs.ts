import { unavailable } from "../../src/base/fatal.ts";
import { events, row, rowless, step } from "../report/runs.ts";

export const range = (length) => Array.from({ length }, (_, index) => index);
export const suiteOf = (name, columns = []) => ({ name, file: `${name}.rondo.yaml`, columns });

/** A case for each row of `table`. `fate` gives a row's status, or its status and problem. */
export function rowsOf(name, table, fate = () => "passed") {
  const suite = suiteOf(name, Object.keys(table[0]));
  return table.map((cells, index) => {
    const [status, problem] = [fate(cells, index)].flat();
    const result = row(index + 1, Object.values(cells).map(String), status, { suite, ...problem });
    return { ...result, rerun: status === "failed" ? `refrain play ${suite.file} --row ${index + 1}` : undefined };
  });
}

const LANDS = { en: "New Zealand", de: "Germany", tr: "Turkey" };

/** 240 rows. `land` moves with `locale`. Those with `locale=tr` fail, but for `amount=19`, which is skipped. */
export const prices = rowsOf(
  "prices",
  Object.entries(LANDS).flatMap(([locale, land]) =>
    ["EUR", "JPY", "USD", "GBP"].flatMap((money) => range(20).map((amount) => ({ locale, land, money, amount }))),
  ),
  ({ locale, amount }) => {
    if (amount === 19) return "skipped";
    return locale === "tr" ? ["failed", { message: "the price is wrong", actual: "dotless" }] : "passed";
  },
);

export const green = (name) =>
  rowsOf(
    name,
    range(6).map((n) => ({ a: n % 2, b: n % 3 })),
  );

/** Two steps of one name and on one line, which fail with one message: the first in 3 rows, the second in 2. */
export const twins = rowsOf(
  "twins",
  range(6).map((n) => ({ n })),
).map((result, index) => {
  const failed = { ...step("failed"), name: "echo", at: { file: "t.yaml", line: 1, column: index < 3 ? 9 : 50 } };
  return index < 5 ? { ...result, status: "failed", steps: [failed] } : result;
});

/** Of six rondos, two fail and one never plays. */
export function sixRondos() {
  const cases = [...green("first"), ...twins, rowless("pings", "passed", { suite: suiteOf("steps") }), ...prices];
  const rondos = ["first", "twins", "steps", "prices", "idle", "last"].map((name) => `${name}.rondo.yaml`);
  return events([...cases, ...green("last")], { run: { rondos } });
}

export const stop = unavailable({ message: "the server went away" });
