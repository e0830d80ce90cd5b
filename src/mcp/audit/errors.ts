import { type Json, member } from "../../base/json.ts";
import { MODERN } from "../protocol.ts";
import { type Breach, INVALID_PARAMS, METHOD_NOT_FOUND, type ServerInfo } from "../session.ts";
import { plain } from "../transport/incoming.ts";
import { declares } from "./messages.ts";

/** The codes of earlier revisions, each with what has taken its place. */
const RETIRED: ReadonlyMap<unknown, string> = new Map([
  [-32002, `a resource that does not exist is error ${INVALID_PARAMS}`],
  [-32042, "ask for input with the resultType input_required"],
]);

/** The codes that the protocol keeps for itself, and has not yet given a meaning. */
const RESERVED = { least: -32099, most: -32023 } as const;

/** For a JSON-RPC error in protocol 2026-07-28. */
export function codeBreaches(error: Json | undefined): Breach[] {
  const code = plain(member(error, "code"));
  const kind = `error ${code}`;
  if (RETIRED.has(code))
    return [{ kind, rule: `error.code is ${code}, which only earlier revisions may use`, hint: RETIRED.get(code) }];
  if (typeof code !== "number" || code < RESERVED.least || code > RESERVED.most) return [];
  const hint = "give errors of your own a code outside -32768 to -32000";
  return [{ kind, rule: `error.code is ${code}, which the protocol reserves`, hint }];
}

export function errorBreaches(info: ServerInfo, method: string, error: Json): Breach[] {
  // A server that lacks the older handshake may refuse it with any code.
  if (info.era !== MODERN || method === "initialize") return [];
  const [, capability] = /^(tools|prompts|resources)\/list$/.exec(method) ?? [];
  if (!capability || !declares(info, capability) || plain(member(error, "code")) !== METHOD_NOT_FOUND)
    return codeBreaches(error);
  const rule = `the server declares capabilities.${capability}, so it must serve this request`;
  return [{ kind: `refused ${method}`, rule, hint: "answer with an empty list, or do not declare it" }];
}
