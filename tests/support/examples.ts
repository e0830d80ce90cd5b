import { join } from "node:path";
import { root } from "../../scripts/compile.ts";
import { lazy } from "../../src/base/lazy.ts";
import { loopbackOnly } from "./wrappers.ts";

/** Installs the servers of data/package.json. They are too large to come with every clone's packages. */
export const installExampleServers = lazy(() => {
  const install = Bun.spawnSync([process.execPath, "install", "--frozen-lockfile"], { cwd: join(root, "data") });
  if (!install.success) throw new Error(`could not install the servers in data/\n${install.stderr}`);
});

/**
 * The rondos in data/ that can be run here, with the `paths` and `options` that do so. The server for GitHub has a fixed
 * address, so it is started only where it cannot reach that.
 */
export function runnableExamples() {
  installExampleServers();
  const wrapper = loopbackOnly();
  const files = ["*", "library/*"]
    .flatMap((name) => [...new Bun.Glob(`data/${name}.rondo.yaml`).scanSync(root)])
    .filter((file) => wrapper || file !== "data/github.rondo.yaml");
  return { files, paths: wrapper ? ["data"] : files, options: { cwd: root, wrapper } };
}
