import { changes } from "./changes.ts";
import type { Check } from "./check.ts";
import { contains, notContains } from "./contains.ts";
import { equals } from "./equals.ts";
import { errorCode, httpStatus, isError } from "./errors.ts";
import { freeOf } from "./free-of.ts";
import { graceful } from "./graceful.ts";
import { json } from "./json.ts";
import { matches } from "./matches.ts";
import { maxDuration } from "./max-duration.ts";
import { notifications } from "./notifications.ts";
import { requests } from "./requests.ts";
import { rule } from "./rule.ts";
import { schema } from "./schema.ts";
import { stderr } from "./stderr.ts";

/** Every check, by its key under `expect`. The parser and the editors' schema both read this table. */
export const CHECKS: Readonly<Record<string, Check>> = {
  contains,
  not_contains: notContains,
  matches,
  equals,
  json,
  schema,
  notifications,
  requests,
  changes,
  stderr,
  max_duration: maxDuration,
  is_error: isError,
  error_code: errorCode,
  http_status: httpStatus,
  graceful,
  free_of: freeOf,
  rule,
};
