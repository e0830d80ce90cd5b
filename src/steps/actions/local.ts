// What the actions that look past the MCP wire have in common.

import { isUtf8 } from "node:buffer";
import { ProblemError } from "../../base/problem.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { Template } from "../../language/template/template.ts";
import type { Check } from "../checks/check.ts";
import { CHECKS } from "../checks/checks.ts";
import type { LocalOutput, RequestContext } from "./action.ts";
import { byHash } from "./content.ts";

const { notifications: _notifications, graceful: _graceful, http_status: _status, ...others } = CHECKS;

/** The checks that need no MCP request. */
export const LOCAL_CHECKS: Readonly<Record<string, Check>> = others;

function workspaceIn(scope: Scope): string | undefined {
  return scope.source.builtins("workspace")?.value as string | undefined;
}

/** The workspace or, without one, the folder of the file that wrote the step. */
export function folderFor(written: Template, scope: Scope): string {
  return workspaceIn(scope) ?? written.folder ?? ".";
}

const ENCODINGS = ["utf8", "latin1", "utf16le"] as const;

/** Bytes that are no text stand as their size, and in a baseline as their hash. */
export function outputIn(bytes: Buffer): LocalOutput {
  if (isUtf8(bytes) && !bytes.includes(0)) return { text: new TextDecoder().decode(bytes) };
  return {
    text: `[binary, ${bytes.length} bytes]`,
    stored: byHash("binary", bytes.toString("base64")),
    hasInBytes: (text) => ENCODINGS.some((encoding) => bytes.includes(Buffer.from(text, encoding))),
  };
}

/** Nothing says of a command or a plain request that it only reads. */
export function refuseIfSafe(key: string, isAllowed: boolean | undefined, { safe }: RequestContext): void {
  if (!safe || isAllowed) return;
  const hint = "to play it anyway, give the step allow_destructive: true";
  throw new ProblemError({ message: `--safe refuses ${key}, which is not known to be read-only`, hint });
}
