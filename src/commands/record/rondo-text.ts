import { type Node, Pair, type Scalar, YAMLMap, YAMLSeq } from "yaml";
import { isList, isObject, type Json, member, objectOrEmpty, textOf } from "../../base/json.ts";
import { credentialsInText, credentialsSetBy, isLikelyCredential, SHORTEST } from "../../base/secrets/credentials.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { snapshotOutput } from "../../features/snapshots/output.ts";
import {
  baselineNode,
  CachedMap,
  commentOf,
  keyNode,
  looksTemplated,
  quotedNode,
  textNode,
  valueNode,
  yamlText,
} from "../../rondo/write.ts";
import { prompt } from "../../steps/actions/prompt.ts";
import { resource } from "../../steps/actions/resource.ts";
import { tool } from "../../steps/actions/tool.ts";
import type { Conversation, RecordedCall } from "./conversation.ts";

const RECORDED_ACTIONS = { tool, resource, prompt };
const CREDENTIAL = /(?:token|secret|password|api.?key)(?:=| [^-])|\*{3}/i;
const CREDENTIAL_WARNING =
  "The arguments below seem to hold a credential. Replace it with <<env.NAME>> before you commit this.";

/** Writes a conversation as a rondo that replays under `--snapshot`. */
export class RondoText {
  readonly #credentials: EnvironmentCredentials;
  /** A finished call never changes, and the file is written again after each one. */
  readonly #steps = new WeakMap<RecordedCall, CachedMap>();
  readonly #yamlOfNames = new Map<string, string>();

  constructor(
    private readonly command: readonly string[],
    private readonly withResults: boolean,
  ) {
    this.#credentials = new EnvironmentCredentials(process.env, command);
  }

  /** Undefined until a call has finished that can be played again. */
  of(conversation: Conversation): string | undefined {
    const { calls, protocol, roots, extensions } = conversation;
    if (calls.every(({ response, needs }) => !response || needs)) return undefined;
    const rondo = this.#stepList(conversation);
    const [command, ...args] = this.command.map(this.#credentials.nodeOf);
    const server = {
      command,
      args: args.length > 0 ? Object.assign(new YAMLSeq(), { flow: true, items: args }) : undefined,
      protocol,
      roots: roots && this.#credentials.dataNode(roots),
      extensions: extensions && this.#credentials.dataNode(extensions),
    };
    const secrets = [...this.#credentials.used].map((name) => `env.${name}`);
    const writtenOut = args
      .map(({ value }) => value)
      .filter((word) => !word.includes("<<env."))
      .join(" ");
    return yamlText({ server, secrets: secrets.length > 0 ? valueNode(secrets) : undefined, rondo }, [
      `Recorded by refrain record.${this.withResults ? " Play it with --snapshot." : ""}`,
      ...(CREDENTIAL.test(writtenOut) || credentialsInText(writtenOut).length > 0 ? [CREDENTIAL_WARNING] : []),
    ]);
  }

  /** A call that cannot be played again stands as a comment in its place. */
  #stepList({ calls, listedTools }: Conversation): YAMLSeq {
    const list = new YAMLSeq();
    const leftOut: string[] = [];
    for (const call of calls) {
      if (call.response && !call.needs) {
        const step = this.#steps.getOrInsertComputed(call, () => this.#step(call, listedTools));
        step.commentBefore = commentOf(leftOut.splice(0));
        list.add(step);
      } else leftOut.push(this.#whyLeftOut(call));
    }
    list.comment = commentOf(leftOut);
    return list;
  }

  #whyLeftOut({ kind, target, response, needs }: RecordedCall): string {
    const why =
      response && needs
        ? `needed ${this.#nameInComment(needs)} from the host, which a rondo cannot give`
        : "got no answer";
    return `Left out: ${kind} ${this.#nameInComment(target)} ${why}.`;
  }

  /** Written as YAML, so that a line break in a name cannot end the comment. */
  #nameInComment(name: string): string {
    return this.#yamlOfNames.getOrInsertComputed(name, () => yamlText(this.#credentials.nodeOf(name)).trimEnd());
  }

  #step(
    { kind, target, args, answers, response = {} }: RecordedCall,
    listedTools: Conversation["listedTools"],
  ): CachedMap {
    const { nodeOf } = this.#credentials;
    const result = isObject(response.result) ? response.result : undefined;
    const failed = !result || result.isError === true;
    const isUnlisted = kind === "tool" && (listedTools ? !listedTools.has(target) : failed);
    const error = result ? { is_error: true } : { error_code: Number(member(response.error, "code")) };
    const output = result
      ? snapshotOutput(RECORDED_ACTIONS[kind], { kind: "result", result })
      : String(member(response.error, "message"));
    return new CachedMap({
      [kind]: nodeOf(target),
      args: this.#arguments(args),
      answers: answers.length > 0 ? answers.map((answer) => this.#credentials.dataNode(answer)) : undefined,
      allow_unlisted: isUnlisted || undefined,
      expect: failed ? error : undefined,
      result: this.withResults ? [{ type: "text", text: baselineNode(this.#credentials.mask(output)) }] : undefined,
    });
  }

  /** One line for each argument. */
  #arguments(args: Json | undefined): YAMLMap | undefined {
    const items = Object.entries(objectOrEmpty(args)).map(
      ([key, value]) => new Pair(keyNode(this.#credentials.mask(key)), this.#credentials.dataNode(value)),
    );
    return items.length > 0 ? Object.assign(new YAMLMap(), { items }) : undefined;
  }
}

/**
 * Keeps the credentials in the environment, and those that the server's command sets, out of a recording. It does so
 * in a way that still replays where those variables are set.
 */
class EnvironmentCredentials {
  /** The names of the variables whose values were found in the recording. */
  readonly used = new Set<string>();
  readonly #all = new Secrets();
  readonly #variables: { readonly name: string; readonly value: string; readonly secrets: Secrets }[] = [];

  constructor(environment: NodeJS.ProcessEnv, command: readonly string[]) {
    for (const [name, value = ""] of [...Object.entries(environment), ...credentialsSetBy(command)]) {
      const secrets = new Secrets();
      for (const each of [secrets, this.#all]) {
        if (isLikelyCredential(name, value)) each.addValue(value, SHORTEST.guessed);
        each.addFromText(value);
      }
      if (!secrets.isEmpty) this.#variables.push({ name, value, secrets });
    }
    // One that is typed out has no variable to stand for it, so it is only masked.
    this.#all.addFromText(command.join(" "), SHORTEST.guessed);
    this.#variables.sort((a, b) => b.value.length - a.value.length);
  }

  /** Hides each credential behind a mask. For what the server said. */
  mask(text: string): string {
    const masked = this.#all.mask(text);
    if (masked === text) return text;
    for (const { name, secrets } of this.#variables) if (secrets.mask(text) !== text) this.used.add(name);
    return masked;
  }

  /** The node for text that is sent to the server. Each credential in it becomes `<<env.NAME>>`. */
  readonly nodeOf = (text: string): Scalar<string> => {
    const masked = this.mask(text);
    // Text that is tagged !literal cannot also hold a placeholder.
    if (masked === text || looksTemplated(text)) return textNode(masked);
    const template = this.#variables.reduce(
      (all, { name, value }) => all.replaceAll(value, () => `<<env.${name}>>`),
      text,
    );
    return quotedNode(this.mask(template));
  };

  /** The node for data that is sent to the server. A field's name can hold no placeholder, so it is masked. */
  dataNode(value: Json): Node {
    const prepared = (part: Json): Json => {
      if (isList(part)) return part.map(prepared);
      if (isObject(part))
        return Object.fromEntries(Object.entries(part).map(([key, item]) => [this.mask(key), prepared(item)]));
      const text = textOf(part);
      return this.mask(text) === text ? part : text;
    };
    return valueNode(prepared(value), this.nodeOf);
  }
}
