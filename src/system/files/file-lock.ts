import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { dirname } from "node:path";
import { formatDuration } from "../../model/duration.ts";
import { unavailable } from "../../model/fatal.ts";
import { lazy } from "../../model/lazy.ts";
import { errorCode } from "../errno.ts";
import { pause } from "../wait.ts";
import { realPath } from "./inputs.ts";

const RETRY_MS = 20;
/** A wait shorter than this is not worth a word. */
const QUIET_MS = 1000;
const LONGEST_WAIT_MS = 120_000;
const [LOCK_EX, LOCK_NB] = [2, 4];

type Release = () => void;

/** Where the system cannot lock, the work is done without: a lone run must still be able to write. */
const NOTHING_HELD: Release = () => {};

/** Calls flock(2), and gives 0 or the error's number. */
const flock = lazy((): ((descriptor: number) => number) => {
  const { dlopen, read } = require("bun:ffi") as typeof import("bun:ffi");
  // musl answers to the name of glibc's library too.
  const [library, errnoAt] =
    process.platform === "darwin" ? ["libSystem.B.dylib", "__error"] : ["libc.so.6", "__errno_location"];
  const lock = dlopen(library, { flock: { args: ["i32", "i32"], returns: "i32" } }).symbols.flock;
  const errno = dlopen(library, { [errnoAt]: { args: [], returns: "ptr" } }).symbols[errnoAt]?.();
  return (descriptor) => (lock(descriptor, LOCK_EX | LOCK_NB) === 0 || !errno ? 0 : read.i32(errno));
});

/** The lock is on the folder, since the file is replaced by each write and may not exist yet. */
function lockFolder(folder: string): Release | "busy" {
  try {
    const lock = flock();
    const descriptor = openSync(folder, "r");
    if (lock(descriptor) !== constants.errno.EWOULDBLOCK) return () => closeSync(descriptor);
    closeSync(descriptor);
    return "busy";
  } catch {
    return NOTHING_HELD;
  }
}

/** Windows cannot lock a folder, but lets only one process at a time own a named pipe. */
async function ownPipe(folder: string): Promise<Release | "busy"> {
  const server = (await import("node:net")).createServer();
  return new Promise((resolve) => {
    server.on("error", (error) => resolve(errorCode(error) === "EADDRINUSE" ? "busy" : NOTHING_HELD));
    server.listen(`\\\\.\\pipe\\refrain-${Bun.hash(folder.toLowerCase())}`, () => resolve(() => server.close()));
  });
}

/**
 * Does `work` while no other Refrain on this machine does so for the same file. The system holds the lock, so it makes
 * no file and ends with the process, however that ends. `onLongWait` is called once if the turn is slow to come.
 */
export async function withFileLock<T>(file: string, work: () => T, onLongWait?: () => void): Promise<T> {
  const folder = dirname(realPath(file));
  let tell = onLongWait;
  for (let waitedMs = 0; waitedMs < LONGEST_WAIT_MS; waitedMs += RETRY_MS) {
    const release = process.platform === "win32" ? await ownPipe(folder) : lockFolder(folder);
    if (release !== "busy") {
      try {
        return work();
      } finally {
        release();
      }
    }
    if (waitedMs >= QUIET_MS) {
      tell?.();
      tell = undefined;
    }
    await pause(RETRY_MS);
  }
  throw unavailable({
    message: `cannot write ${file}: another process has kept its folder locked for ${formatDuration(LONGEST_WAIT_MS)}`,
  });
}
