import { readFileSync } from "node:fs";

export const TOKEN = "Zq7hunter2Xw9pLm4Tv";

/** The pieces of a secret, eight characters long, in a run's output, its reports and the files that match `glob`. */
export function leaked(run, glob = "out/**", secret = TOKEN) {
  const files = [...Object.values(run.paths ?? {}), ...new Bun.Glob(glob).scanSync({ cwd: run.cwd, absolute: true })];
  const all = [run.stdout, run.stderr, ...files.map((file) => readFileSync(file, "utf8"))].join("\n");
  return Array.from({ length: secret.length - 7 }, (_, at) => secret.slice(at, at + 8)).filter((piece) =>
    all.includes(piece),
  );
}

export const EVIDENCE = ["--trace", "--verbose", "--artifacts", "out"];
