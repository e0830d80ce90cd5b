import {
  anything,
  choice,
  described,
  filledText,
  flag,
  listOf,
  mapOf,
  oneOrMany,
  placedName,
  record,
  text,
} from "../../language/yaml/readers.ts";
import { keyValue, template } from "../../language/yaml/template-readers.ts";
import { apis } from "./read-apis.ts";
import { coveragePlan, fuzz } from "./read-coverage.ts";
import { services, workspace } from "./read-environment.ts";
import { hosts, ruleWaivers } from "./read-hosts.ts";
import { defaults } from "./read-modifiers.ts";
import { server } from "./read-server.ts";
import { data, matrix } from "./read-table.ts";
import { STEP_FIELDS, stepNodes } from "./step-fields.ts";

const param = record("a param", {
  name: filledText,
  default: keyValue,
  type: anything,
  description: anything,
  required: anything,
});

const ISOLATIONS = ["none", "row", "scenario", "files", "job"] as const;

export const STEP_LISTS = ["rondo", "steps", "tasks"] as const;
export const NOT_IN_BASES: readonly string[] = [...STEP_LISTS, "data"];

export const basePaths = oneOrMany(placedName);

export const rondoRecord = record(
  "a rondo",
  {
    name: described("The suite's name; the file's unless given.", filledText),
    description: described("A note for readers, and its tool's description under serve.", text),
    extends: described("Base files, whose keys this rondo adds to.", basePaths),
    borrows: described("A rondo whose servers, workspace, services and hooks this one takes.", placedName),
    server: described("The server to test.", server),
    servers: described("Servers by name. The first is the default.", mapOf(server)),
    keys: described("Default values. A row overrides them, and -e overrides the row.", mapOf(keyValue)),
    defaults: described("Modifiers for every call. A step's own value wins, and masks and meta add up.", defaults),
    data: described(
      "Tables' paths or globs, a map of file and how to read it, or a list of rows. --data replaces it.",
      data,
    ),
    matrix: described("Axes to cross, after the tables. A --matrix replaces the axis of its name.", matrix),
    case: described("A template for each row's label.", template),
    xfail: described("A template for a row's known bug. Where it is not blank, the row must fail.", template),
    scenario: described(
      "A template. Neighbouring rows with the same value play in order, and share captures.",
      template,
    ),
    secrets: described("Keys, columns or env.NAMEs whose values are masked.", oneOrMany(placedName)),
    workspace: described("A fresh temporary folder, seeded before the server starts.", workspace),
    services: described("Programs that the servers need, by name. They start in this order.", services),
    apis: described("The HTTP APIs behind the servers, by name. Refrain fakes each on 127.0.0.1.", apis),
    isolate: described(
      "Gives every row, scenario or job its own workspace and server, or with files only puts the workspace back.",
      choice(ISOLATIONS),
    ),
    strict: described("true makes every warning a failed case.", flag),
    hosts: described("The hosts whose rules refrain check applies, and play warns of.", hosts),
    check: described("Waivers of those rules, and of the probes of refrain check.", ruleWaivers),
    coverage: described("Probes and waivers for --coverage.", coveragePlan),
    fuzz: described("What refrain fuzz leaves alone.", fuzz),
    before: described("Steps played once before the rows that share a server.", stepNodes),
    rondo: described("The steps.", stepNodes),
    steps: described("The same as rondo.", stepNodes),
    tasks: described("The same as rondo.", stepNodes),
    after: described("Steps played once after the rows that share a server.", stepNodes),
    params: described("The arguments of its tool under serve. A default acts as a key.", listOf(param)),
    return: described("The key that its tool answers with under serve.", anything),
    llm: described("Accepted and unused.", anything),
  },
  {
    ignoring: "x-",
    misplaced: (key) => (Object.hasOwn(STEP_FIELDS, key) ? "it belongs in a step, in the list under rondo" : undefined),
  },
);
