import { ProblemError } from "../model/problem.ts";
import { described } from "../yaml/readers.ts";
import { setting } from "../yaml/template-readers.ts";
import { errorCheck } from "./check.ts";

function asStatus(text: string): number | undefined {
  if (text.trim() === "" || text === "null") return undefined;
  // A spreadsheet program or pandas writes 401.0 in a column that has blanks.
  if (/^\s*[45]\d\d(?:\.0+)?\s*$/.test(text)) return Number(text);
  throw new ProblemError({
    message: `http_status must be from 400 to 599, not "${text}"`,
    hint: "leave it blank where the request is let in",
  });
}

export const httpStatus = errorCheck({
  value: described("The server refuses the handshake or the call with this HTTP status.", setting(asStatus)),
  actual: (call) => call.refusal?.status ?? null,
  resolve: (value, scope) => ({ status: value.resolve(scope) }),
});
