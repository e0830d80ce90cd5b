import { asTimeout } from "../../base/duration.ts";
import { isList, textOf, tryParseJson } from "../../base/json.ts";
import { compiledAt } from "../../language/query/error.ts";
import { compilePlaces, type Grab } from "../../language/query/grab.ts";
import { compilePattern } from "../../language/query/pattern.ts";
import { Setting } from "../../language/template/setting.ts";
import { mistake } from "../../language/yaml/node.ts";
import { described, mapped, oneOrMany, type Reader, record } from "../../language/yaml/readers.ts";
import { setting, templateKeeping } from "../../language/yaml/template-readers.ts";
import { valueMap } from "../../steps/actions/args.ts";
import { asParser, PARSE_CHOICES } from "../../steps/actions/choose-output.ts";
import { truthOf } from "../../steps/checks/errors.ts";
import { asTolerance } from "../../steps/checks/tolerance.ts";
import type { Mask, Modifiers } from "../modifiers.ts";

/** Masks see a snapshot's text, in which these already stand for what they replaced. */
const SNAPSHOT_PLACEHOLDERS = ["workspace", "port", "masked"];

/** A cell holds one text, a JSON list of them, or none. */
function textsIn(text: string): string[] {
  const spelled = tryParseJson(text);
  return (isList(spelled) ? spelled.map(textOf) : [text]).filter((each) => each.trim() !== "");
}

function asMask(source: string): Mask {
  return /^\/.+\/$/s.test(source)
    ? { source, pattern: compiledAt(undefined, compilePattern, source.slice(1, -1)) }
    : { source, path: compiledAt(undefined, compilePlaces, source) };
}

const mask: Reader<Setting<Mask[]>> = mapped(templateKeeping(SNAPSHOT_PLACEHOLDERS), (template, node, key) => {
  if (template.source.trim() === "") throw mistake(node, `${key} is empty`);
  return new Setting(template, (text) => textsIn(text).map(asMask));
});

function asUnordered(text: string): true | Grab[] {
  const truth = truthOf(text);
  if (truth !== undefined) return truth || [];
  return textsIn(text).map((path) => compiledAt(undefined, compilePlaces, path));
}

export const MODIFIER_FIELDS = {
  parse: described(`Makes data of the result's text: ${PARSE_CHOICES.join(", ")}.`, setting(asParser)),
  unordered: described(
    "true, or the paths of lists whose order json and snapshots ignore.",
    oneOrMany(setting(asUnordered)),
  ),
  tolerance: described(
    "How far a number may be off in json and snapshots, such as 0.01 or 0.5%.",
    setting(asTolerance),
  ),
  mask: described("Paths or /patterns/ whose values snapshots ignore.", oneOrMany(mask)),
  timeout: described("A deadline for the step, retries included.", setting(asTimeout)),
  meta: described("The request's _meta. A step's fields go on top of the default's.", valueMap("values")),
};

export const defaults: Reader<Modifiers> = mapped(record("defaults", MODIFIER_FIELDS), ({ values }) => values);
