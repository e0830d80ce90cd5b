import { expect, test } from "bun:test";
import { runInOrder } from "../../src/run/ordered-pool.ts";

const nextTurn = () => new Promise(setImmediate);

/** A pool over the numbers below `count`, whose work ends only when the test says so. */
function controlled(count, jobs, more = {}) {
  const pending = new Map();
  const state = { started: [], reported: [], errors: [] };
  async function* batches() {
    yield Array.from({ length: count }, (_, item) => item);
  }
  const done = runInOrder(batches(), {
    jobs,
    work(item) {
      state.started.push(item);
      pending.set(item, Promise.withResolvers());
      return pending.get(item).promise;
    },
    report: (result, item) => state.reported.push(`${item}:${result}`),
    isHalted: () => false,
    onError: (error) => state.errors.push(error),
    backlog: () => undefined,
    ...more,
  });
  const end = async (item, how = "resolve") => {
    await nextTurn();
    pending.get(item)[how](how === "resolve" ? "done" : "broke");
    await nextTurn();
  };
  return { ...state, done, end };
}

test("no more items are under way than there are jobs", async () => {
  const pool = controlled(5, 2);
  await nextTurn();
  expect(pool.started).toEqual([0, 1]);
  await pool.end(1);
  expect(pool.started).toEqual([0, 1, 2]);
});

test("results are reported in the order of their items", async () => {
  const pool = controlled(3, 3);
  await pool.end(2);
  await pool.end(1);
  expect(pool.reported).toEqual([]);
  await pool.end(0);
  await pool.done;
  expect(pool.reported).toEqual(["0:done", "1:done", "2:done"]);
});

test("one slow item cannot make results pile up without end", async () => {
  const first = Promise.withResolvers();
  let started = 0;
  const work = async (item) => (started++ === 0 ? first.promise : item);
  const pool = controlled(5000, 2, { work });
  await nextTurn();
  expect(started).toBe(512);
  first.resolve("late");
  await pool.done;
  expect(pool.reported).toHaveLength(5000);
});

test("work that throws is heard of, and the rest is still reported", async () => {
  const pool = controlled(2, 2);
  await pool.end(0, "reject");
  await pool.end(1);
  await pool.done;
  expect(pool.errors).toEqual(["broke"]);
  expect(pool.reported).toEqual(["1:done"]);
});

test("a halted pool starts nothing more, but waits for what it started", async () => {
  let halted = false;
  const pool = controlled(9, 2, { isHalted: () => halted });
  await nextTurn();
  halted = true;
  await pool.end(0);
  await pool.end(1);
  await pool.done;
  expect(pool.started).toEqual([0, 1]);
  expect(pool.reported).toEqual(["0:done", "1:done"]);
});

test("a reader that lags behind holds the next item back", async () => {
  const reader = Promise.withResolvers();
  let backlog = reader.promise;
  const pool = controlled(2, 1, { backlog: () => backlog });
  await pool.end(0);
  expect(pool.started).toEqual([0]);
  backlog = undefined;
  reader.resolve();
  await nextTurn();
  expect(pool.started).toEqual([0, 1]);
});

test("on one job, only a quick result is reported while another item is under way, and no batch is read then", async () => {
  const log = [];
  async function* batches() {
    yield ["quick", "slow", "last"];
    log.push("read");
  }
  await runInOrder(batches(), {
    jobs: 1,
    async work(item) {
      log.push(`start ${item}`);
      await nextTurn();
      log.push(`end ${item}`);
      return item;
    },
    report: (item) => log.push(`report ${item}`),
    isQuickToReport: (item) => item === "quick",
    isHalted: () => false,
    backlog: () => undefined,
  });
  expect(log.join(", ")).toBe(
    "start quick, end quick, start slow, report quick, end slow, report slow, start last, end last, read, report last",
  );
});
