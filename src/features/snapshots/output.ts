import { isList, isObject, type Json, parseJson, sortedJson, tryParseJson } from "../../base/json.ts";
import { ProblemError, problemOf } from "../../base/problem.ts";
import { isCall } from "../../rondo/plan.ts";
import type { Performed } from "../../run/step/output.ts";
import type { CallAction } from "../../steps/actions/action.ts";
import { callOutputOf, type ServerResponse } from "../../steps/actions/call-output.ts";
import { type Parser, parsed } from "../../steps/actions/choose-output.ts";
import { byHash } from "../../steps/actions/content.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";

const BINARY = "<<binary>>";

/** Only objects and lists are compared by value. The text `1.0` is not the text `1`. */
export function asData(text: string): Json | undefined {
  const data = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
  return isObject(data) || isList(data) ? data : undefined;
}

/** The output as a baseline holds it: binary content stands as its hash. */
export function snapshotOutput(action: CallAction, response: ServerResponse, parse?: Parser): string {
  const hashes: string[] = [];
  const stable =
    response.kind === "result" && action.stablePart
      ? { ...response, result: action.stablePart(response.result) }
      : response;
  const whole = callOutputOf(action, stable, 0, (label, data) => {
    hashes.push(byHash(label, data));
    return hashes.at(-1) as string;
  });
  const { output } = parse ? parsed(whole, parse) : whole;
  if (hashes.every((hash) => output.includes(hash))) return output;
  // Structured or parsed output takes the place of the text, but does not speak for an image beside it.
  const data = parseJson(output);
  return sortedJson({ ...(isObject(data) ? data : { output: data }), [BINARY]: hashes });
}

/** An action's output as a baseline holds it. A text that `parse` fails on stays as it is. */
export function storedForm({ resolved: { step, modifiers }, call, output }: Performed): string {
  const response = call?.exchange.response;
  const read = (parse?: Parser): string => {
    if (isCall(step) && response?.kind === "result") return snapshotOutput(step.action, response, parse);
    return output?.stored ?? (parse ? parsed(output as CallOutput, parse) : (output as CallOutput)).output;
  };
  try {
    return read(modifiers.parse);
  } catch (error) {
    problemOf(error);
    return read();
  }
}

/** A stored baseline as text. One that was written or recorded before its step had a `parse` is parsed now. */
export function storedOutput(blocks: readonly string[], output: string, parse?: Parser): string {
  const text = blocks.join("\n");
  const stored = parse && asData(text);
  if (!parse || (stored && isList(stored) === output.startsWith("["))) return text;
  try {
    return sortedJson(parse(blocks));
  } catch (error) {
    if (error instanceof ProblemError) return text;
    throw error;
  }
}
