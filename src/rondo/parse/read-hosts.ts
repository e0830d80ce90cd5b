import { choice, described, mapped, oneOrMany, type Reader, record } from "../../language/yaml/readers.ts";
import { HOST_NAMES, type HostName, type RuleWaiver } from "../plan.ts";
import { waivers } from "./read-coverage.ts";

export const hosts: Reader<HostName[]> = oneOrMany(choice(HOST_NAMES));

export const ruleWaivers: Reader<RuleWaiver[]> = mapped(
  record("check", {
    skip: described("The rules that are waived, as RULE or RULE TOOL, each with the reason.", waivers("skip")),
  }),
  ({ values: { skip = [] } }) =>
    skip.map(({ tool: key, reason, place }) => {
      const [, rule = "", tool] = /^(\S*)(?:\s+(.+))?$/s.exec(key.trim()) ?? [];
      return { rule, tool, reason, place };
    }),
);
