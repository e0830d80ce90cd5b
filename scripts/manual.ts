import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const root = join(import.meta.dir, "..");

/** Writes dist/manual.js, which holds the text of each page by its path, for `refrain help`. */
export function buildManual(): void {
  const pages = [...new Bun.Glob("*.md").scanSync(join(root, "docs"))].sort().map((name) => `docs/${name}`);
  // A checkout may have CRLF.
  const read = (path: string): string => readFileSync(join(root, path), "utf8").replaceAll("\r\n", "\n");
  const texts = Object.fromEntries(["README.md", "CHANGELOG.md", ...pages].map((path) => [path, read(path)]));
  mkdirSync(join(root, "dist"), { recursive: true });
  writeFileSync(join(root, "dist", "manual.js"), `export const texts = ${JSON.stringify(texts)};\n`);
}
