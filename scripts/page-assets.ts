import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Handlebars from "handlebars";

const root = join(import.meta.dir, "..");
const source = join(root, "src/report/html");

/** In the order of the cascade. */
const STYLES = ["page", "grid", "cases"];
const TEMPLATES = ["page", "failure"];

/** Indenting a partial would indent the lines of its `pre` elements too. */
const OPTIONS = { preventIndent: true, knownHelpersOnly: true, knownHelpers: { visible: true, grouped: true } };

/** A checkout may have CRLF, which a browser would drop before it compares the style's hash. */
function read(file: string): string {
  return readFileSync(join(source, "assets", file), "utf8").replaceAll("\r\n", "\n");
}

function script(): string {
  const build = Bun.spawnSync([process.execPath, "build", "browser/main.ts", "--minify"], { cwd: source });
  if (!build.success) throw new Error(`could not bundle the page's script\n${build.stderr}`);
  return build.stdout.toString();
}

/**
 * Writes dist/page-assets.js, which holds the HTML report's script, style and templates. Compiling the templates in
 * each run would take longer than most runs do.
 */
export function buildPageAssets(): void {
  const templates = TEMPLATES.map((name) => `${name}: ${Handlebars.precompile(read(`${name}.hbs`), OPTIONS)}`);
  const style = STYLES.map((name) => read(`${name}.css`)).join("");
  const lines = [
    `export const script = ${JSON.stringify(script())};`,
    `export const style = ${JSON.stringify(style)};`,
    `export const templates = {\n${templates.join(",\n")}\n};\n`,
  ];
  mkdirSync(join(root, "dist"), { recursive: true });
  writeFileSync(join(root, "dist", "page-assets.js"), lines.join("\n"));
}
