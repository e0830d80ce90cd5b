import { join } from "node:path";
import { root } from "../../scripts/compile.ts";
import { lazy } from "../../src/base/lazy.ts";

/** Installs the servers of data/package.json. They are too large to come with every clone's packages. */
export const installExampleServers = lazy(() => {
  const install = Bun.spawnSync([process.execPath, "install", "--frozen-lockfile"], { cwd: join(root, "data") });
  if (!install.success) throw new Error(`could not install the servers in data/\n${install.stderr}`);
});
