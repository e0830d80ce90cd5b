import { formatBytes, LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import { lacksProgram, runCommand } from "../../base/system/process/child.ts";
import { quoteCommand } from "../../base/system/process/shell.ts";
import type { Template } from "../../language/template/template.ts";
import { filledTexts, filledWords } from "../../language/template/value.ts";
import { described, mapOf } from "../../language/yaml/readers.ts";
import { commandWords, templateOrNothing } from "../../language/yaml/template-readers.ts";
import { exitCode } from "../checks/errors.ts";
import { localAction } from "./action.ts";
import { folderFor, LOCAL_CHECKS, outputIn, refuseIfSafe } from "./local.ts";
import { allowDestructive } from "./tool.ts";

const TOO_LONG = { message: `the command wrote more than the limit of ${formatBytes(LIMITS.fileBytes)}` };

export const run = localAction({
  value: described("Runs this program in the workspace, with no shell. The output is its stdout.", commandWords("run")),
  options: {
    env: described("Variables for the command, on top of Refrain's own.", mapOf(templateOrNothing)),
    stdin: described("The command's standard input.", templateOrNothing),
    allow_destructive: allowDestructive,
  },
  hasOutput: true,
  checks: { ...LOCAL_CHECKS, error_code: exitCode },
  label: ([program]) => program?.source ?? "",
  resolve(value, options, context) {
    const { scope } = context;
    refuseIfSafe("run", options.allow_destructive, context);
    const [words, env] = [filledWords(value, scope), filledTexts(options.env, scope)];
    if (!words[0]?.trim()) throw new ProblemError({ message: "run names no program", hint: "to skip it, use when" });
    const input = options.stdin?.render(scope);
    context.secrets?.addCommand(words);
    for (const [name, text] of Object.entries(env)) context.secrets?.addVariable(name, text);
    const sent = quoteCommand(words);
    return {
      description: `run ${sent}`,
      sent,
      async perform({ timeoutMs, signal }) {
        const [chunks, overflow] = [[] as Uint8Array[], new AbortController()];
        let bytes = 0;
        const { code, problem, stderr } = await runCommand(words, {
          cwd: folderFor(value[0] as Template, scope),
          env,
          input,
          timeoutMs,
          signal: signal ? AbortSignal.any([signal, overflow.signal]) : overflow.signal,
          onOutput(chunk) {
            bytes += chunk.length;
            if (bytes > LIMITS.fileBytes) overflow.abort();
            else chunks.push(chunk);
          },
        });
        if (overflow.signal.aborted) return { fault: TOO_LONG };
        if (problem && (code === undefined || lacksProgram(code, stderr))) return { fault: problem };
        const output = outputIn(Buffer.concat(chunks));
        const error = problem && { ...problem, actual: output.text || undefined };
        return { ...output, error, code: code || undefined, stderr, response: { code: code ?? 0, stderr } };
      },
    };
  },
});
