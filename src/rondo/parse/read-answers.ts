import { argumentMap } from "../../action/args.ts";
import { mistake } from "../../yaml/node.ts";
import { choice, described, either, flag, mapped, type Reader, record } from "../../yaml/readers.ts";
import { jsonValue, template } from "../../yaml/template-readers.ts";
import type { AnswerPlan, SampleAnswer } from "../plan.ts";

const wholeSample: Reader<SampleAnswer["sample"]> = {
  schema: { type: "object", required: ["content"] },
  read(node, key) {
    if (node.kind === "map" && node.entries.has("content")) return jsonValue.read(node, key);
    throw mistake(node, "a sample that is a map needs content", "or give just the model's text");
  },
};

const fields = {
  action: choice(["accept", "decline", "cancel"]),
  content: described("The values that the server asked for.", argumentMap),
  defaults: described("false sends content alone, without the form's other defaults.", flag),
  sample: described("The model's text, or the whole result, for sampling.", either("map", wholeSample, template)),
};

export const answer: Reader<AnswerPlan> = mapped(record("an answer", fields), ({ values, node, blame }) => {
  const { action, content, defaults = true, sample } = values;
  if (sample) {
    const idle = [...node.entries.keys()].find((key) => key !== "sample");
    if (idle) throw blame(idle, `${idle} has no effect beside sample`, "start a new answer with a dash");
    return { sample };
  }
  if (action) return { action, content, defaults };
  throw mistake(node, "an answer needs an action", "write action: accept, decline or cancel, or give a sample");
});
