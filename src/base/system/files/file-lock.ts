import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { errorCode } from "../errno.ts";
import { realPath } from "./inputs.ts";

const RETRY_MS = 40;
/** A wait shorter than this is not worth a word. */
const QUIET_MS = 1000;
/** No write takes this long. Age alone tells of a dead holder on another host, or one whose process id is in use again. */
const STALE_MS = 60_000;
/** A process's claim to a folder: an empty file that is named for the host and the process id. */
const CLAIM = /^\.refrain-lock-(\d+)-(\d+)$/;

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/** Whether the file is a claim that still holds. One that a dead process left behind is removed. */
function holds(folder: string, name: string, ownHost: string): boolean {
  const [, host, pid] = CLAIM.exec(name) ?? [];
  const stats = pid && statSync(join(folder, name), { throwIfNoEntry: false });
  if (!stats) return false;
  const isStale = (host === ownHost && hasEnded(Number(pid))) || Date.now() - stats.mtimeMs > STALE_MS;
  if (isStale) rmSync(join(folder, name), { force: true });
  return !isStale;
}

/**
 * Does `work`, which must not wait for anything, while no other Refrain writes in the file's folder. Each process
 * makes its claim before it looks for others, so of two that come at once, at least one sees the other and steps back.
 * `onLongWait` is called once if the turn is slow to come.
 */
export async function withFileLock<T>(file: string, work: () => T, onLongWait?: () => void): Promise<T> {
  const folder = dirname(realPath(file));
  const host = String(Bun.hash(hostname()));
  const own = `.refrain-lock-${host}-${process.pid}`;
  const startedAt = performance.now();
  for (let tell = onLongWait; ; await Bun.sleep(Math.random() * RETRY_MS)) {
    try {
      writeFileSync(join(folder, own), "");
    } catch {
      // A folder that takes no claim takes no other file either, and `work` names the one that it could not write.
      return work();
    }
    try {
      if (!readdirSync(folder).some((name) => name !== own && holds(folder, name, host))) return work();
    } finally {
      rmSync(join(folder, own), { force: true });
    }
    if (performance.now() - startedAt < QUIET_MS) continue;
    tell?.();
    tell = undefined;
  }
}
