// Runs the official conformance suite's client scenarios through the binary. Words narrow them down by name.
import { join } from "node:path";
import { buildRefrain, root } from "./compile.ts";

const VERSIONS = ["2025-11-25", "2026-07-28"];

function suite(...args: string[]): { passed: boolean; output: string } {
  const program = join(root, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  const command = [process.execPath, "--preload", "./scripts/conformance/loopback.ts", program, ...args];
  const { success, stdout, stderr } = Bun.spawnSync(command, { cwd: root });
  return { passed: success, output: Bun.stripANSI(`${stdout}${stderr}`) };
}

/** The other authorization scenarios need a browser, or an extension that Refrain lacks. */
const UNATTENDED = ["auth/client-credentials-basic", "auth/client-credentials-jwt"];

/** Each scenario with each of our versions to which it applies. Extensions name no version. */
function scenarios(): [name: string, version: string][] {
  const listed = suite("list", "--client").output.matchAll(/^ +- (?!auth\/)(\S+) \[(.*)\]/gm);
  const all = [...[...listed].map(([, ...fields]) => fields), ...UNATTENDED.map((name) => [name, VERSIONS.join()])];
  return all.flatMap(([name = "", versions = ""]) =>
    VERSIONS.filter((version) => versions.includes(version)).map((version): [string, string] => [name, version]),
  );
}

function run([name, version]: [string, string]): boolean {
  const client = `${process.execPath} scripts/conformance/client.ts`;
  const flags = ["--scenario", name, "--spec-version", version, ...(UNATTENDED.includes(name) ? ["--force"] : [])];
  const { passed, output } = suite("client", "--command", client, ...flags);
  console.log(`${passed ? "pass" : "FAIL"}  ${version}  ${name.padEnd(36)}  ${/Passed: (.*)/.exec(output)?.[1] ?? ""}`);
  if (!passed) console.error(output);
  return passed;
}

buildRefrain();
const words = process.argv.slice(2);
const results = scenarios()
  .filter(([name]) => words.every((word) => name.includes(word)))
  .map(run);
console.log(`${results.filter(Boolean).length} of ${results.length} scenarios passed`);
process.exitCode = results.length > 0 && results.every(Boolean) ? 0 : 1;
