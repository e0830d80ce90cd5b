// Builds the files of a release into dist/release: every target, or only those named as arguments.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BuildMetafile } from "bun";
import { AHEAD_OF_TIME, AOT_TARGET, BYTECODE, buildAssets, compile, root } from "../compile.ts";
import { licences } from "./licences.ts";
import { runtimeFor } from "./runtimes.ts";

const TARGETS = ["linux-x64", "linux-arm64", "linux-x64-musl", "darwin-arm64", "darwin-x64", "windows-x64"];
const out = join(root, "dist", "release");

async function buildTarget(target: string): Promise<BuildMetafile> {
  const name = `refrain-${target}${target.startsWith("windows") ? ".exe" : ""}`;
  const executable = join(out, name);
  const metafile = `${executable}.json`;
  const flags =
    target === AOT_TARGET
      ? AHEAD_OF_TIME
      : [...BYTECODE, `--target=bun-${target}`, `--compile-executable-path=${await runtimeFor(target)}`];
  compile("src/main.ts", executable, [...flags, `--metafile=${metafile}`]);
  const size = await Bun.write(`${executable}.gz`, Bun.gzipSync(readFileSync(executable), { library: "libdeflate" }));
  console.error(`Built dist/release/${name}.gz (${Math.round(size / 1e6)} MB)`);
  const bundled = await Bun.file(metafile).json();
  for (const file of [executable, metafile]) rmSync(file);
  return bundled;
}

function checksums(): string {
  const line = (name: string): string => `${Bun.SHA256.hash(readFileSync(join(out, name)), "hex")}  ${name}\n`;
  return readdirSync(out).sort().map(line).join("");
}

const named = process.argv.slice(2);
const unknown = named.find((target) => !TARGETS.includes(target));
if (unknown !== undefined) {
  console.error(`There is no target ${unknown}. The targets are ${TARGETS.join(", ")}.`);
  process.exit(2);
}

rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });
buildAssets();
const builds: BuildMetafile[] = [];
for (const target of named.length > 0 ? named : TARGETS) builds.push(await buildTarget(target));
writeFileSync(join(out, "THIRD-PARTY-LICENSES.txt"), licences(builds));
writeFileSync(join(out, "SHA256SUMS"), checksums());
