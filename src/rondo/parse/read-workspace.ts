import { type Entry, type MapNode, mistake, placeOf } from "../../yaml/node.ts";
import { described, listOf, mapOf, mapped, type Reader, record, wrongShape } from "../../yaml/readers.ts";
import { template, templateOrNothing } from "../../yaml/template-readers.ts";
import type { WorkspacePlan } from "../plan.ts";

const files: Reader<WorkspacePlan["files"]> = mapped(mapOf(templateOrNothing), (contents, node) =>
  [...contents].map(([name, content]) => {
    const { key } = (node as MapNode).entries.get(name) as Entry;
    return { path: template.read(key, "a file's path"), content };
  }),
);

const words = listOf(template);

const command: Reader<WorkspacePlan["setup"][number]> = {
  schema: words.schema,
  read(node) {
    const hint = "no shell runs, so write [program, argument, …]";
    if (node.kind !== "list") throw wrongShape(node, "a setup command", "a list of words", hint);
    if (node.items.length === 0) throw mistake(node, "a setup command is empty", hint);
    return { command: words.read(node, "a setup command"), place: placeOf(node) };
  },
};

export const workspace: Reader<WorkspacePlan> = mapped(
  record("workspace", {
    copy: described("A folder whose content is copied in first.", template),
    files: described("Files to write, by their paths inside the workspace.", files),
    setup: described("Commands to run last, inside the workspace. No shell runs.", listOf(command)),
  }),
  ({ values }) => ({ copy: values.copy, files: values.files ?? [], setup: values.setup ?? [] }),
);
