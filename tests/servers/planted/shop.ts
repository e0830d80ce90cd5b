import Ajv from "ajv";
import addFormats from "ajv-formats";
import { mended } from "./mended.ts";
import * as branches from "./tools/branches.ts";
import * as catalog from "./tools/catalog.ts";
import * as customers from "./tools/customers.ts";
import * as delivery from "./tools/delivery.ts";
import * as gifts from "./tools/gifts.ts";

export const TOOLS = new Map(
  [catalog, branches, gifts, delivery, customers].flatMap(Object.values).map((tool) => [tool.name, tool]),
);

const ajv = addFormats(new Ajv({ useDefaults: true }));

/**
 * Gives `{ args }` with the defaults filled in, or a `{ complaint }`.
 * A tool's `checkedAs` is a second copy of its schema, which has drifted from the one that it lists.
 */
export function checkInput({ inputSchema, checkedAs = inputSchema }, given) {
  const args = structuredClone(given);
  const fits = ajv.validate(mended ? inputSchema : checkedAs, args);
  return fits ? { args } : { complaint: ajv.errorsText(ajv.errors, { dataVar: "arguments" }) };
}
