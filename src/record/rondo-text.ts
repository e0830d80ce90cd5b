import { isObject, type JsonObject, member, objectOrEmpty } from "../model/json.ts";
import { spellKey, spellText, spellValue } from "../rondo/write/spelling.ts";
import { blockResult } from "../snapshot/inline-edits.ts";
import { snapshotOutput } from "../snapshot/normalise.ts";
import type { Conversation, RecordedCall } from "./conversation.ts";
import { Redactor } from "./redactor.ts";

const CREDENTIAL = /(?:token|secret|password|api.?key)(?:=| [^-])|:\/\/[^\s/:]+:[^\s/]+@/i;
const CREDENTIAL_WARNING =
  "# The arguments below seem to hold a credential. Replace it with <<env.NAME>> before you commit this.";

/** Writes a conversation as a rondo that replays under `--snapshot`. */
export class RondoText {
  readonly #redactor = new Redactor(process.env);
  readonly #steps = new WeakMap<RecordedCall, string>();

  constructor(
    private readonly command: readonly string[],
    private readonly withResults: boolean,
  ) {}

  /** Undefined until a call has finished that can be played again. */
  of({ calls, protocol, listedTools }: Conversation): string | undefined {
    if (calls.every(({ response, needs }) => !response || needs)) return undefined;
    const steps = calls.map((call) =>
      call.response
        ? this.#steps.getOrInsertComputed(call, () => this.#step(call, listedTools))
        : this.#leftOut(call, "got no answer"),
    );
    const [program = "", ...args] = this.command.map(this.#redactor.spell);
    const secrets = [...this.#redactor.used].map((name) => spellText(`env.${name}`));
    return [
      `# Recorded by refrain record.${this.withResults ? " Play it with --snapshot." : ""}`,
      ...(CREDENTIAL.test(args.filter((word) => !word.includes("<<env.")).join(" ")) ? [CREDENTIAL_WARNING] : []),
      "server:",
      `  command: ${program}`,
      ...(args.length > 0 ? [`  args: [${args.join(", ")}]`] : []),
      `  protocol: ${protocol}`,
      ...(secrets.length > 0 ? [`secrets: [${secrets.join(", ")}]`] : []),
      "rondo:",
      ...steps,
      "",
    ].join("\n");
  }

  #leftOut({ kind, target }: RecordedCall, why: string): string {
    return `  # Left out: ${kind} ${this.#redactor.spell(target)} ${why}.`;
  }

  #step(call: RecordedCall, listedTools: Conversation["listedTools"]): string {
    const { kind, target, args, answers, needs, response = {} } = call;
    const { spell } = this.#redactor;
    if (needs) return this.#leftOut(call, `needed ${spell(needs)} from the host, which a rondo cannot give`);
    const result = isObject(response.result) ? response.result : undefined;
    const fields = Object.entries(objectOrEmpty(args)).map(
      ([key, value]) => `  ${spellKey(this.#redactor.mask(key))}: ${spellValue(value, spell)}`,
    );
    // An accepted answer without content would be replayed with the form's defaults.
    const given = answers.map(
      ({ action = "cancel", content }): JsonObject =>
        action === "accept" ? { action, content: objectOrEmpty(content) } : { action },
    );
    const failed = !result || result.isError === true;
    const isUnlisted = kind === "tool" && (listedTools ? !listedTools.has(target) : failed);
    const lines = [
      ...(fields.length > 0 ? ["args:", ...fields] : []),
      ...(given.length > 0 ? ["answers:", ...given.map((answer) => `  - ${spellValue(answer, spell)}`)] : []),
      ...(isUnlisted ? ["allow_unlisted: true"] : []),
      ...(failed
        ? ["expect:", result ? "  is_error: true" : `  error_code: ${Number(member(response.error, "code"))}`]
        : []),
    ];
    const output = snapshotOutput({
      output: String(member(response.error, "message")),
      content: result && { kind, result },
    });
    if (this.withResults) lines.push(blockResult(this.#redactor.mask(output), "    "));
    return [`  - ${kind}: ${spell(target)}`, ...lines.map((line) => `    ${line}`)].join("\n");
  }
}
