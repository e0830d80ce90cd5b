import { anything } from "../../language/yaml/readers.ts";
import { changes } from "../checks/changes.ts";
import { maxDuration } from "../checks/max-duration.ts";
import { requests } from "../checks/requests.ts";
import { rule } from "../checks/rule.ts";
import { stderr } from "../checks/stderr.ts";
import { localAction } from "./action.ts";

/** The step that stands for a whole `together`. It lasts as long as the members do, so what happens meanwhile is its own. */
export const group = localAction({
  value: anything,
  hasOutput: true,
  checks: { requests, changes, stderr, rule, max_duration: maxDuration },
  resolve: () => ({
    description: "wait for the steps that play together",
    async perform({ playMembers }) {
      await playMembers?.();
      return { text: "" };
    },
  }),
});
