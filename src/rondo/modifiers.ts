import type { JsonObject } from "../base/json.ts";
import { lazy } from "../base/lazy.ts";
import { type Place, ProblemError } from "../base/problem.ts";
import type { Grab } from "../language/query/grab.ts";
import type { Pattern } from "../language/query/pattern.ts";
import type { Scope } from "../language/template/scope.ts";
import type { Setting } from "../language/template/setting.ts";
import type { ValueTemplate } from "../language/template/value.ts";
import { filledMap } from "../steps/actions/args.ts";
import type { Parser } from "../steps/actions/choose-output.ts";
import type { Leniency } from "../steps/checks/json-match.ts";
import type { Tolerance } from "../steps/checks/tolerance.ts";

/** What a snapshot ignores: the values at a path, or the text that a pattern matches. */
export type Mask = { readonly source: string; readonly place?: Place } & (
  | { readonly path: Grab }
  | { readonly pattern: Pattern }
);

/** The keys of a call that may also stand under `defaults`. */
export interface Modifiers {
  readonly mask?: readonly Setting<readonly Mask[]>[];
  readonly unordered?: readonly Setting<true | readonly Grab[]>[];
  readonly tolerance?: Setting<Tolerance | undefined>;
  readonly parse?: Setting<Parser | undefined>;
  readonly timeout?: Setting<number>;
  readonly meta?: ValueTemplate;
}

/** Modifiers with one row's values filled in. */
export interface ResolvedModifiers extends Leniency {
  readonly masks: readonly Mask[];
  readonly parse?: Parser;
  /** For all of a step's tries together. */
  readonly timeoutMs?: number;
  readonly meta?: JsonObject;
}

/** A rondo's `defaults` for one row. Throws a ProblemError for a value that could never work. */
export type Defaults = () => ResolvedModifiers;

export const UNMODIFIED: ResolvedModifiers = { masks: [] };
const NO_DEFAULTS: Defaults = () => UNMODIFIED;

type Resolve = <T>(setting: Pick<Setting<T>, "resolve">) => T | undefined;

function unorderedOf(settings: NonNullable<Modifiers["unordered"]>, resolve: Resolve): Leniency["unordered"] {
  const values = settings.map((setting) => resolve(setting) ?? []);
  const paths = values.flatMap((value) => (value === true ? [] : value));
  return values.includes(true) || (paths.length > 0 ? paths : undefined);
}

function laidOver(base: ResolvedModifiers, own: Modifiers, resolve: Resolve): ResolvedModifiers {
  const { mask = [], unordered, tolerance, parse, timeout, meta } = own;
  const masks = mask.flatMap((setting) =>
    (resolve(setting) ?? []).map((each) => ({ ...each, place: setting.template.place })),
  );
  return {
    masks: [...masks, ...base.masks],
    unordered: unordered ? unorderedOf(unordered, resolve) : base.unordered,
    tolerance: tolerance ? resolve(tolerance) : base.tolerance,
    parse: parse ? resolve(parse) : base.parse,
    timeoutMs: timeout ? resolve(timeout) : base.timeoutMs,
    meta: meta ? { ...base.meta, ...resolve({ resolve: (scope) => filledMap(meta, scope, "meta") }) } : base.meta,
  };
}

/** A step's own value wins over the default, and masks and the fields of `meta` add up. */
export function resolveModifiers(own: Modifiers | undefined, scope: Scope, defaults: Defaults): ResolvedModifiers {
  return own ? laidOver(defaults(), own, (setting) => setting.resolve(scope)) : defaults();
}

/** `scope` is the rondo's own, also for a motif's steps. A hook `lacksRow`, and goes without the defaults that read one. */
export function defaultsOf(written: Modifiers | undefined, scope: Scope, lacksRow: boolean): Defaults {
  if (!written) return NO_DEFAULTS;
  return lazy(() =>
    laidOver(UNMODIFIED, written, (setting) => {
      try {
        return setting.resolve(scope);
      } catch (error) {
        if (lacksRow && error instanceof ProblemError) return undefined;
        throw error;
      }
    }),
  );
}
