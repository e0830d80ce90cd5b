import { buildRefrain, root } from "../../scripts/compile.ts";
import { folder } from "./folder.ts";

export { root };

/** Built once for each test run, so that no test meets a stale binary. */
export const binary = process.env.REFRAIN_TEST_BINARY ?? buildRefrain();

const { GITHUB_ACTIONS, FORCE_COLOR, NO_COLOR, ...inherited } = process.env;

function collect(stream) {
  const waiting = new Set();
  const output = {
    text: "",
    /** Resolves once the text holds `needle`; rejects if the stream ends without it. */
    until: (needle) =>
      new Promise((resolve, reject) => {
        const look = () => output.text.includes(needle) && resolve();
        waiting.add(look);
        look();
        output.ended.then(() => reject(new Error(`never printed ${needle}:\n${output.text}`)));
      }),
    ended: (async () => {
      for await (const chunk of stream.pipeThrough(new TextDecoderStream())) {
        output.text += chunk;
        for (const look of waiting) look();
      }
    })(),
  };
  return output;
}

/** Starts the binary, in `cwd` or in a new folder that holds `files`. `wrapper` is a command that runs it. */
export function start(args, { files, cwd = folder(files), env, stdin, wrapper = [] } = {}) {
  const child = Bun.spawn([...wrapper, binary, ...args], {
    cwd,
    env: { ...inherited, ...env },
    stdin: stdin === undefined ? "ignore" : Buffer.from(stdin),
    stdout: "pipe",
    stderr: "pipe",
  });
  const stdout = collect(child.stdout);
  const stderr = collect(child.stderr);
  const finished = Promise.all([child.exited, stdout.ended, stderr.ended]).then(([code]) => ({
    code,
    stdout: stdout.text,
    stderr: stderr.text,
    cwd,
  }));
  return { child, stdout, stderr, finished, cwd };
}

/** Runs the binary to its end. Gives `{ code, stdout, stderr, cwd }`. */
export function refrain(args, options) {
  return start(args, options).finished;
}
