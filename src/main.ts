import { stderr, stdout } from "./base/system/streams/stream-sink.ts";
import { route } from "./cli/route.ts";

const code = await route(process.argv.slice(2));
// Exiting before a pipe has taken everything would cut the report short.
await Promise.allSettled([stdout.close(), stderr.close()]);
process.exit(code);
