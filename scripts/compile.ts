import { join } from "node:path";
import { buildManual } from "./manual.ts";
import { buildPageAssets } from "./page-assets.ts";

export const root: string = join(import.meta.dir, "..");

/**
 * Compiled ahead of time, the executable starts in a third of the time and spends no core on a JIT. Bun does that only
 * for the machine that builds, and calls it experimental, so it is kept to the platform that the whole test suite runs
 * on. REFRAIN_BYTECODE=1 builds what the other platforms get.
 */
export const AOT_TARGET: string | undefined =
  process.platform === "linux" && process.arch === "x64" && !process.env.REFRAIN_BYTECODE ? "linux-x64" : undefined;

export const AHEAD_OF_TIME: readonly string[] = ["--aot"];
export const BYTECODE: readonly string[] = ["--bytecode", "--format=esm", "--splitting", "--minify"];

/** Compiles one entry point into an executable. */
export function compile(entry: string, outfile: string, flags = AOT_TARGET ? AHEAD_OF_TIME : BYTECODE): void {
  // Without these two, the binary would read `.env` and run `bunfig.toml` preloads from the user's folder.
  const sealed = ["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"];
  const command = [process.execPath, "build", entry, "--compile", ...sealed, ...flags, "--outfile", outfile];
  const build = Bun.spawnSync(command, { cwd: root });
  if (!build.success) throw new Error(`could not compile ${entry}\n${build.stderr}`);
}

/** Writes the files in `dist` that the source imports. */
export function buildAssets(): void {
  buildPageAssets();
  buildManual();
}

export function buildRefrain(): string {
  buildAssets();
  const binary = join(root, "dist", "refrain");
  compile("src/main.ts", binary);
  return binary;
}
