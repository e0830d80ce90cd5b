import { expect, test } from "bun:test";
import { StopPolicies } from "../../src/run/environment/programs.ts";

const program = (command) => ({ command: { source: command }, args: [{ source: "<<workspace>>" }] });

test("once a program has needed a signal, its copies are not waited for, and others still are", () => {
  const policies = new StopPolicies(() => {});
  const [first, running] = [policies.of("a", program("a")), policies.of("a", program("a"))];
  expect(first.timeoutMs).toBe(2000);
  first.onOverdue();
  const later = [running, policies.of("a", program("a")), policies.of("b", program("b"))];
  expect(later.map(({ timeoutMs }) => timeoutMs)).toEqual([0, 0, 2000]);
});
