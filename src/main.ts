import { route } from "./cli/parse/route.ts";
import { stderr, stdout } from "./system/streams/stream-sink.ts";

const code = await route(process.argv.slice(2));
// Exiting before a pipe has taken everything would cut the report short.
await Promise.allSettled([stdout.close(), stderr.close()]);
process.exit(code);
