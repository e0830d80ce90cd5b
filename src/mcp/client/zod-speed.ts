// Zod can turn a schema into code, which takes milliseconds and makes each check several times faster. That repays
// itself only for the SDK's check of every response. The setting below must be made before the SDK is loaded.
import type { ZodType } from "zod/v4";
import { compile, config, validate } from "zod/v4/core";

config({ jitless: true });

const PASSED = Symbol("the schema that a message has passed");

/** Has zod compile this schema, and check a message only once, where the SDK asks about it three times. */
export function speedUp(schema: ZodType<object>): void {
  const [compiled, { safeParse }] = [compile(schema), schema];
  schema.safeParse = (value) => {
    const data = value as { [PASSED]?: ZodType };
    if (data[PASSED] !== schema && !validate(compiled, data)) return safeParse(data);
    data[PASSED] = schema;
    return { success: true, data };
  };
}
