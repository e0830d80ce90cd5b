import { check } from "../commands/check/command.ts";
import type { Commands } from "../commands/common/command.ts";
import { demo } from "../commands/demo/command.ts";
import { diff } from "../commands/diff.ts";
import { docs } from "../commands/docs.ts";
import { fuzz } from "../commands/fuzz/command.ts";
import { hum } from "../commands/hum.ts";
import { init } from "../commands/init/command.ts";
import { load } from "../commands/load/command.ts";
import { lock } from "../commands/lock.ts";
import { play } from "../commands/play/command.ts";
import { record } from "../commands/record/command.ts";
import { report } from "../commands/report.ts";
import { seed } from "../commands/seed.ts";
import { serve } from "../commands/serve/command.ts";
import { validate } from "../commands/validate.ts";
import { completion } from "./completion/command.ts";
import { help } from "./manual/command.ts";

/** The commands by name, under the headings of the help. */
export const COMMANDS_BY_TASK: Readonly<Record<string, Commands>> = {
  "Get started": { demo, check, init, record },
  "Test a server": { play, fuzz, load, report },
  "Catch a change of schema": { validate, lock, diff },
  "Explore a server": { hum, docs, seed },
  "Use rondos from a host": { serve },
  "Get help": { help, completion },
};

export const COMMANDS: Commands = Object.assign({}, ...Object.values(COMMANDS_BY_TASK));
