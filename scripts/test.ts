// Usage: npm test [-- FILES AND FLAGS OF bun test]

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { installExampleServers } from "../tests/support/examples.ts";
import { buildRefrain, root } from "./compile.ts";

// Done here once, since workers would each do it, and at the same time.
const binary = buildRefrain();
const args = process.argv.slice(2);
if (args.length === 0) installExampleServers();

// A test often waits for a server, so there are more workers than cores.
const workers = [`--parallel=${availableParallelism() * 2 + 1}`, "--no-isolate"];
// A worker does not get to remove its own folders.
const TMPDIR = realpathSync(mkdtempSync(join(tmpdir(), "tests-")));
const { exitCode } = Bun.spawnSync([process.execPath, "test", "--timeout=60000", ...workers, ...args], {
  cwd: root,
  env: { ...process.env, TMPDIR, REFRAIN_TEST_BINARY: binary },
  stdio: ["inherit", "inherit", "inherit"],
});
rmSync(TMPDIR, { recursive: true, force: true });
process.exit(exitCode ?? 1);
