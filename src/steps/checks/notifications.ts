import { isList, isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { quoteValue } from "../../base/quote.ts";
import { isPending } from "../../language/template/references.ts";
import { isBlankCell, type Scope } from "../../language/template/scope.ts";
import { isAllBlank, type ValueTemplate } from "../../language/template/value.ts";
import { mistake } from "../../language/yaml/node.ts";
import { described, either, mapped, oneOrMany, type Reader, record, wrongShape } from "../../language/yaml/readers.ts";
import { jsonValue } from "../../language/yaml/template-readers.ts";
import type { CallOutput } from "./call-output.ts";
import { outputCheck, shownLines } from "./check.ts";
import { JsonMatcher, type Leniency } from "./json-match.ts";
import { isWantedList, shownWanted, type Wanted, wantedOf } from "./wanted.ts";

const SHAPE = "a map with method or params";
const FIELDS = { method: jsonValue, params: jsonValue };

const written: Reader<ValueTemplate> = mapped(record("a notification", FIELDS), ({ node }) => {
  if (node.entries.size === 0) throw mistake(node, "this notification is empty, so it checks nothing");
  return jsonValue.read(node, "a notification");
});

const placeholder: Reader<ValueTemplate> = {
  schema: { type: "string" },
  read(node, key) {
    const value = jsonValue.read(node, key);
    if (value.kind === "text" && !value.template.isLiteral) return value;
    throw wrongShape(node, key, SHAPE, "write it as { method: notifications/progress }");
  },
};

const list: Reader<ValueTemplate> = mapped(oneOrMany(either("map", written, placeholder)), (items, node, key) => {
  if (items.length > 0) return { kind: "list", items };
  const hint = "to assert that none came, write rule: size(notifications) == 0";
  throw mistake(node, `${key} is an empty list, so it checks nothing`, hint);
});

function isNotification(value: Json): boolean {
  const keys = isObject(value) ? Object.keys(value) : [];
  return keys.length > 0 && keys.every((key) => Object.hasOwn(FIELDS, key));
}

/** A placeholder gives one notification, or a list of them. A blank cell gives none. */
function wantedIn(item: ValueTemplate, scope: Scope): readonly Wanted[] {
  if (item.kind !== "text") return isAllBlank(item, scope) ? [] : [wantedOf(item, scope)];
  const binding = item.template.bind(scope);
  if (!binding || isBlankCell(binding) || isPending(item, scope)) return [];
  const { value } = binding;
  const spelled = typeof value === "string" ? (tryParseJson(value) ?? value) : value;
  const given = isList(spelled) ? spelled : [spelled];
  if (given.length === 0 || !given.every(isNotification)) {
    const message = `notifications needs ${SHAPE}, or a list of them, not ${quoteValue(spelled)}`;
    throw new ProblemError({ message, place: item.template.place });
  }
  // A key's own placeholders are typed by what they meet, as those in the step are.
  const wanted = binding.parts ? wantedOf(item, scope) : given;
  return isWantedList(wanted) ? wanted : [wanted];
}

/** Throws a ProblemError for a value that could never work. */
export function wantedNotifications(value: ValueTemplate, scope: Scope): readonly Wanted[] {
  return (value.kind === "list" ? value.items : [value]).flatMap((item) => wantedIn(item, scope));
}

/** Counts how many of the wanted ones a log holds in order. It is asked again as the log grows, and reads on from there. */
export function countInOrder(wanted: readonly Wanted[], leniency?: Leniency): (log: readonly JsonObject[]) => number {
  let [read, found] = [0, 0];
  return (log) => {
    const unread = log.slice(read);
    const matcher = new JsonMatcher({ ...leniency, roots: unread });
    for (const each of unread) if (found < wanted.length && matcher.matches(wanted[found] as Wanted, each)) found++;
    read = log.length;
    return found;
  };
}

function judge(wanted: readonly Wanted[], { notifications: came = [], leniency }: CallOutput): Problem[] {
  const found = countInOrder(wanted, leniency)(came);
  const missing = wanted[found];
  if (missing === undefined) return [];
  const which = wanted.length === 1 ? "the expected notification" : `notification ${found + 1} of ${wanted.length}`;
  const cameEarlier = countInOrder([missing], leniency)(came) > 0;
  return [
    {
      message: `${which} did not come${cameEarlier ? ` after notification ${found}` : ""}`,
      expected: JSON.stringify(shownWanted(missing)),
      actual: shownLines(came, (each) => JSON.stringify(each)),
    },
  ];
}

export const notifications = outputCheck({
  value: described("These came in this order, each matched as json matches. Others may lie between.", list),
  provesContent: false,
  skipsBlankParts: true,
  mayReject: true,
  actual: (call) => call.notifications ?? [],
  resolve(value, scope) {
    const wanted = wantedNotifications(value, scope);
    return { judge: (call) => judge(wanted, call) };
  },
});
