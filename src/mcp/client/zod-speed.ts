// Zod can turn a schema into code, which takes milliseconds and makes each check several times faster. That repays
// itself only for the SDK's check of every response. Both lines below must run before the SDK is loaded.
import "zod/compile";
import { config } from "zod/v4/core";

config({ jitless: true });

/** Has zod compile the schemas that `check` uses. */
export function compileSchemasOf(check: () => void): void {
  config({ jitless: false });
  check();
  config({ jitless: true });
}
