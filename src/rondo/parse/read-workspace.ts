import { type Entry, type MapNode, mistake, placeOf } from "../../yaml/node.ts";
import { described, listOf, mapOf, mapped, type Reader, record, wrongShape } from "../../yaml/readers.ts";
import { template, templateOrNothing } from "../../yaml/template-readers.ts";
import type { CommandPlan, WorkspacePlan } from "../plan.ts";

const files: Reader<WorkspacePlan["files"]> = mapped(mapOf(templateOrNothing), (contents, node) =>
  [...contents].map(([name, content]) => {
    const { key } = (node as MapNode).entries.get(name) as Entry;
    return { path: template.read(key, "a file's path"), content };
  }),
);

const words = listOf(template);

function commands(what: string): Reader<CommandPlan[]> {
  return listOf({
    schema: words.schema,
    read(node) {
      const hint = "no shell runs, so write [program, argument, …]";
      if (node.kind !== "list") throw wrongShape(node, what, "a list of words", hint);
      if (node.items.length === 0) throw mistake(node, `${what} is empty`, hint);
      return { command: words.read(node, what), place: placeOf(node) };
    },
  });
}

export const workspace: Reader<WorkspacePlan> = mapped(
  record("workspace", {
    copy: described("A folder whose content is copied in first.", template),
    files: described("Files to write, by their paths inside the workspace.", files),
    setup: described("Commands to run last, inside the workspace. No shell runs.", commands("a setup command")),
    teardown: described("Commands that always run inside it, before it is removed.", commands("a teardown command")),
  }),
  ({ values: { copy, files = [], setup = [], teardown = [] } }) => ({ copy, files, setup, teardown }),
);
