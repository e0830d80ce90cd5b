import { version } from "../package.json";
import { Arguments } from "./cli/arguments.ts";
import { Exit } from "./model/fatal.ts";
import { stderr, stdout } from "./system/stream-sink.ts";

async function dispatch(argv: readonly string[]): Promise<number> {
  const args = new Arguments(argv);
  if (args.has("version") && args.words.length === 0) {
    stdout.write(`refrain ${version}\n`);
    return Exit.ok;
  }
  if (argv.length === 0 || args.has("help")) {
    (await import("./cli/help.ts")).printHelp(args.isNamed ? args.name : undefined);
    // A script whose arguments came out empty has checked nothing.
    return argv.length === 0 ? Exit.badInput : Exit.ok;
  }
  return (await args.command.load()).run(args);
}

const code = await dispatch(process.argv.slice(2));
// Exiting before a pipe has taken everything would cut the report short.
await Promise.allSettled([stdout.close(), stderr.close()]);
process.exit(code);
