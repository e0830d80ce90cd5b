import { readFileSync } from "node:fs";
import { WORK } from "./inputs.ts";

/** A variable such as NODE_EXTRA_CA_CERTS doubles the time that the server takes to start, which flatters every ratio. */
const QUIETLY = { cwd: WORK, env: { PATH: process.env.PATH }, stdout: "ignore", stderr: "ignore" } as const;

export interface Job {
  readonly command: readonly string[];
  /** A run that ends otherwise has not done the work, and must not count. */
  readonly exitCode?: number;
  /** Comes before each of its timed turns. */
  prepare?(): unknown;
}

function check({ command, exitCode = 0 }: Job, actual: number | null): void {
  if (actual !== exitCode) throw new Error(`${command.join(" ")} exited with ${actual}`);
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}

/** Milliseconds from start to exit, and of CPU with those of the server. Other work on the machine moves the latter little. */
export interface Cost {
  readonly time: number;
  readonly cpu: number;
}

export function costOf(job: Job): Cost {
  job.prepare?.();
  const started = performance.now();
  const { exitCode, resourceUsage } = Bun.spawnSync([...job.command], QUIETLY);
  check(job, exitCode);
  return { time: performance.now() - started, cpu: Number(resourceUsage.cpuTime.total) / 1000 };
}

/** The median costs of each job. They take turns, so that a busy spell hits all of them alike. */
export function costsInTurn(jobs: readonly Job[], rounds: number): Cost[] {
  const turns = Array.from({ length: rounds }, () => jobs.map(costOf));
  const of = (index: number, clock: keyof Cost): number => median(turns.map((turn) => (turn[index] as Cost)[clock]));
  return jobs.map((_, index) => ({ time: of(index, "time"), cpu: of(index, "cpu") }));
}

export function timeInTurn<Name extends string>(jobs: Record<Name, Job>, rounds: number): Record<Name, number> {
  const costs = costsInTurn(Object.values(jobs), rounds);
  return Object.fromEntries(Object.keys(jobs).map((name, index) => [name, costs[index]?.time])) as Record<Name, number>;
}

export function cpuTimeOf(job: Job, rounds: number): number {
  return (costsInTurn([job], rounds)[0] as Cost).cpu;
}

/** The process's own peak, from Linux's /proc. The figure that `wait` gives would take in the server's. */
export async function peakOf(job: Job): Promise<{ ms: number; megabytes: number }> {
  const started = performance.now();
  const child = Bun.spawn([...job.command], QUIETLY);
  let kilobytes = 0;
  const watch = setInterval(() => {
    kilobytes = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"))?.[1] ?? kilobytes);
  }, 20);
  const exitCode = await child.exited;
  clearInterval(watch);
  check(job, exitCode);
  return { ms: performance.now() - started, megabytes: (kilobytes * 1024) / 1e6 };
}
