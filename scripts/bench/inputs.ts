import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../compile.ts";
import { workbook } from "../workbook.ts";

export const WORK: string = join(root, ".cache", "bench");
export const SERVER: readonly string[] = ["node", join(import.meta.dir, "echo-server.mjs")];

const PEER = "@blackwell-systems/mcp-assert";
const PEER_VERSION = "0.12.3";
export const serverYaml: string = `server: ${JSON.stringify({ command: SERVER[0], args: SERVER.slice(1) })}\n`;

export function write(name: string, text: string | Buffer): string {
  mkdirSync(join(WORK, name, ".."), { recursive: true });
  writeFileSync(join(WORK, name), text);
  return name;
}

export function rondo(name: string, args: string, equals = "hello <<n>>"): string {
  return write(
    `${name}.rondo.yaml`,
    `${serverYaml}rondo:\n  - tool: echo\n    args: { ${args} }\n    expect: { equals: ${equals} }\n`,
  );
}

/** Columns `n` and `ms`. Only row 10 has a delay. */
export function table(rows: number): string {
  const lines = Array.from({ length: rows }, (_, index) => `${index + 1},${index === 9 ? 3000 : ""}\n`);
  return write(`${rows}.csv`, `n,ms\n${lines.join("")}`);
}

/** mcp-assert takes one file for each case. */
export function peerSuite(cases: number): string {
  for (let n = 1; n <= cases; n++) {
    write(
      `suite-${cases}/${n}.yaml`,
      `name: row ${n}\n${serverYaml}assert:\n  tool: echo\n  args: { message: hello ${n} }\n  expect: { equals: hello ${n} }\n`,
    );
  }
  return `suite-${cases}`;
}

/** The path of a file of `node_modules`, for which the package is installed in this folder at the first use. */
export function installed(folder: string, release: string, file: string): string {
  const path = join(WORK, folder, "node_modules", file);
  if (existsSync(path)) return path;
  write(`${folder}/package.json`, "{}");
  const install = Bun.spawnSync([process.execPath, "add", release], { cwd: join(WORK, folder) });
  if (!install.success) throw new Error(`could not install ${release}\n${install.stderr}`);
  return path;
}

/** The Go binary itself, without the Node script that its package starts it with. */
export function installPeer(): string {
  return installed("peer", `${PEER}@${PEER_VERSION}`, `${PEER}-${process.platform}-${process.arch}/bin/mcp-assert`);
}

/** Ten columns, of which `n` is used. Each row has three texts of its own, which a workbook keeps in one list. */
export function workbookTable(rows: number): string {
  const strings = [..."nabcdefghi"];
  const text = (value: string): string => `<c t="s"><v>${strings.push(value) - 1}</v></c>`;
  const lines = [strings.map((_, index) => `<c t="s"><v>${index}</v></c>`).join("")];
  for (let n = 1; n <= rows; n++) {
    const numbers = [0, 0, 0, 0, 0, 1, 1].map(
      (style) => `<c s="${style}"><v>${style ? 45_000 + (n % 1000) : n}</v></c>`,
    );
    lines.push([...numbers, ...[1, 2, 3].map((kind) => text(`note ${kind} about the case numbered ${n}`))].join(""));
  }
  const content = { rows: lines.map((line) => `<row>${line}</row>`).join(""), formats: [14] };
  return write(`${rows}.xlsx`, workbook({ ...content, strings: strings.map((string) => `<t>${string}</t>`) }));
}

/** One call of server-everything in each of that many files: as rondos, and as mcp-assert's cases. */
export function smallSuites(count: number): { rondos: string; peer: string } {
  const program = join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
  const server = `server: ${JSON.stringify({ command: "node", args: [program] })}\n`;
  for (let n = 1; n <= count; n++) {
    const call = `{ tool: echo, args: { message: hello ${n} }, expect: { contains: [hello ${n}] } }`;
    write(`rondos/${n}.rondo.yaml`, `${server}rondo: [${call}]\n`);
    write(`peer-rondos/${n}.yaml`, `name: case ${n}\n${server}assert: ${call}\n`);
  }
  return { rondos: "rondos", peer: "peer-rondos" };
}

/** An edit that works only once on a file: as a rondo for a table, and as that many of mcp-assert's cases. */
export function freshFileSuites(count: number): { rondo: string; peer: string; fixture: string } {
  const program = join(root, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
  const serverIn = (folder: string): object => ({ command: "node", args: [program, folder] });
  const edit = (folder: string, n: string | number): object => ({
    tool: "edit_file",
    args: { path: `${folder}/1.txt`, edits: [{ oldText: "draft", newText: `final ${n}` }] },
    expect: { contains: [`+final ${n}`] },
  });
  for (let n = 1; n <= count; n++) {
    write(`fresh/${n}.txt`, "draft\n");
    const own = { name: `case ${n}`, server: serverIn("{{fixture}}"), assert: edit("{{fixture}}", n) };
    write(`peer-fresh/${n}.yaml`, JSON.stringify(own));
  }
  const top = { isolate: "files", workspace: { copy: "fresh" }, server: serverIn("<<workspace>>") };
  const rondo = write("fresh.rondo.yaml", JSON.stringify({ ...top, rondo: [edit("<<workspace>>", "<<n>>")] }));
  return { rondo, peer: "peer-fresh", fixture: join(WORK, "fresh") };
}

/** Each call has the echo server derive a key, on its one thread. */
export function busyRondo(isolate: string): string {
  const step = "{ tool: echo, args: { message: hello <<n>>, rounds: 100000 }, expect: { equals: hello <<n>> } }";
  return write(`busy-${isolate}.rondo.yaml`, `${serverYaml}isolate: ${isolate}\nrondo: [${step}]\n`);
}

/** A rondo of one step on the bulky server, which gets these arguments. */
export function bulkyRondo(name: string, serverArgs: readonly string[], step: object, top: object = {}): string {
  const server = { command: "node", args: [join(import.meta.dir, "bulky-server.mjs"), ...serverArgs] };
  return write(`${name}.rondo.yaml`, JSON.stringify({ server, ...top, rondo: [{ tool: "get_record_0", ...step }] }));
}

/** Starts a script of this folder that prints its URL. */
export async function listening(script: string): Promise<AsyncDisposable & { url: string }> {
  const server = Bun.spawn(["node", join(import.meta.dir, script)], { stdout: "pipe" });
  const url = new TextDecoder().decode((await server.stdout.getReader().read()).value).trim();
  return Object.assign(server, { url });
}

/** One step on the wrapper server: against the API at this URL, and against a route, with a check on the request. */
export function apiRondos(url: string): { bare: string; faked: string } {
  const serverAt = (api: string): object => ({
    command: "node",
    args: [join(import.meta.dir, "wrapper-server.mjs"), api],
  });
  const step = { tool: "echo", args: { message: "<<n>>" }, expect: { equals: "item <<n>>" } };
  const routed = {
    ...step,
    routes: [{ request: "GET /items/*", response: { json: { name: "item <<n>>" } } }],
    expect: { ...step.expect, requests: ["GET /items/<<n>>"] },
  };
  const faked = { apis: { shop: {} }, server: serverAt("<<apis.shop.url>>"), rondo: [routed] };
  return {
    bare: write("bare.rondo.yaml", JSON.stringify({ server: serverAt(url), rondo: [step] })),
    faked: write("faked.rondo.yaml", JSON.stringify(faked)),
  };
}
