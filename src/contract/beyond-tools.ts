// What `validate` can tell of the steps that get a prompt or read a resource.

import { prompt } from "../action/prompt.ts";
import { resource } from "../action/resource.ts";
import { subscribe } from "../action/subscribe.ts";
import { missingArguments } from "../action/tool.ts";
import { type Entries, fitsTemplate, type OfferedList } from "../mcp/offered.ts";
import type { Tool } from "../mcp/session.ts";
import { type JsonObject, listOrEmpty, member } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { suggestFrom } from "../model/speller.ts";
import type { CallStep, Step } from "../rondo/plan.ts";
import { isCall } from "../rondo/plan.ts";
import { isPending } from "../template/references.ts";
import type { Scope } from "../template/scope.ts";
import type { Template } from "../template/template.ts";
import type { ValueTemplate } from "../template/value.ts";
import type { Listing } from "./catalog.ts";
import { unknownArguments } from "./fit.ts";
import { mayExpectError } from "./uses.ts";

export interface Fit {
  readonly problems?: Problem[];
  readonly warnings?: Problem[];
  /** Why nothing can be said for or against the step. */
  readonly unchecked?: string;
}

function listsFor(step: Step): OfferedList[] {
  if (!isCall(step)) return [];
  if (step.action === prompt) return ["prompts"];
  return step.action === resource || step.action === subscribe ? ["resources", "resourceTemplates"] : [];
}

/** The lists that these steps are held to. */
export function listsNeededBy(steps: readonly Step[]): OfferedList[] {
  return [...new Set(steps.flatMap(listsFor))];
}

/** A prompt's arguments as a tool's schema, so that the same words tell what is wrong with both. */
function asTool(name: string, definition: JsonObject): Tool {
  const listed = listOrEmpty(definition.arguments);
  const properties = Object.fromEntries(listed.map((argument) => [member(argument, "name"), {}]));
  const required = listed
    .filter((each) => member(each, "required") === true)
    .map((each) => String(member(each, "name")));
  return { name, definition, readOnly: true, inputSchema: { type: "object", properties, required } };
}

function promptFit(step: CallStep, name: string, scope: Scope, prompts?: Entries): Fit {
  if (mayExpectError(step, scope)) return {};
  if (!prompts) return { unchecked: "the server's prompts are not known" };
  const definition = prompts.get(name);
  if (!definition) {
    const hint = suggestFrom(prompts, name, "prompts");
    return { problems: [{ message: `the server lists no prompt named "${name}"`, hint }] };
  }
  const written = step.options.args as ValueTemplate | undefined;
  if (written?.kind === "text" && isPending(written, scope)) return {};
  const args = step.action.request(step.value, step.options, { scope, expectsError: false }).params
    .arguments as JsonObject;
  const tool = asTool(name, definition);
  return {
    problems: missingArguments(tool, args),
    warnings: unknownArguments(tool, { args, leaves: [], misfits: [] }),
  };
}

/** A server may well serve a URI that it does not list. */
function resourceFit(uri: string, { resources, resourceTemplates }: Partial<Listing>): Fit {
  if (resources?.has(uri) || resourceTemplates?.keys().some((template) => fitsTemplate(template)(uri))) return {};
  return {
    unchecked: resources ? `${uri} is in no list or template of the server` : "the server's resources are not known",
  };
}

/** Empty for a step of another kind, and for a name that only a run can tell. May throw a ProblemError. */
export function fitBeyondTools(step: CallStep, scope: Scope, listing: Partial<Listing> = {}): Fit {
  if (listsFor(step).length === 0 || isPending(step.value, scope)) return {};
  const name = (step.value as Template).render(scope);
  return step.action === prompt ? promptFit(step, name, scope, listing.prompts) : resourceFit(name, listing);
}
