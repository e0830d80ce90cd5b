import type { Json } from "../base/json.ts";
import { type Problem, ProblemError } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import { isCredentialName, SHORTEST } from "../base/secrets/credentials.ts";
import { type Secrets, secretTextsIn } from "../base/secrets/secrets.ts";
import { type KeyLayers, Keys } from "../language/template/keys.ts";
import { type Binding, Scope } from "../language/template/scope.ts";
import type { Table } from "../table/table.ts";
import { AnyRowKeys } from "./analysis/any-row-keys.ts";
import { capturedBy, stepsOf, walk } from "./analysis/walk.ts";
import { builtinsOf, variableIn } from "./builtins.ts";
import type { Plan } from "./plan.ts";

/** Whether a key, column or capture is listed under `secrets`, or has a credential's name. */
export function isSecretName(plan: Plan, name: string): boolean {
  return isListed(plan, name) || (isCredentialName("key", name) && variableIn(name) === undefined);
}

function isListed({ secrets }: Plan, name: string): boolean {
  return secrets.some((secret) => secret.name === name);
}

/** The texts to hide of a value under this name. None where it is no secret, or too short to count by its name. */
export function secretTextsOf(plan: Plan, name: string, value: Json): string[] {
  if (!isSecretName(plan, name)) return [];
  return secretTextsIn(value, isListed(plan, name) ? undefined : SHORTEST.guessed);
}

/** The secret ones among a rondo's keys and columns, and among the names that it reads, such as `db.password`. */
export function secretNamesOf(
  plan: Plan,
  { overrides, table, defaults }: KeyLayers,
  asked: Iterable<string>,
): string[] {
  const names = [...plan.secrets, ...table.columns].map(({ name }) => name);
  return [...new Set([...names, ...overrides.keys(), ...defaults.keys(), ...asked])].filter((name) =>
    isSecretName(plan, name),
  );
}

/** For each capture that brings a secret, the names of those: its own, or paths into it. */
export function secretCapturesOf(plan: Plan, asked: Iterable<string>): Map<string, string[]> {
  const captured = new Set(stepsOf(plan).flatMap(capturedBy));
  const secret = [...captured.union(new Set(asked))].filter((name) => isSecretName(plan, name));
  const within = (key: string): string[] => secret.filter((name) => name === key || name.startsWith(`${key}.`));
  return new Map([...captured].map((key) => [key, within(key)] as const).filter(([, names]) => names.length > 0));
}

function known(scope: Scope, name: string): Binding | undefined {
  try {
    return scope.find(name);
  } catch (error) {
    if (error instanceof ProblemError) return undefined;
    throw error;
  }
}

/** A key's value, unless it has none or only a run can tell it. */
export function knownIn(scope: Scope, name: string): Json | undefined {
  const binding = known(scope, name);
  return binding?.pending ? undefined : binding?.value;
}

/** Learns the values that these names have in a scope, as far as they are secret. */
export function learnFrom(scope: Scope, names: Iterable<string>, plan: Plan, secrets: Secrets): void {
  for (const name of names) {
    const value = knownIn(scope, name);
    if (value !== undefined) for (const text of secretTextsOf(plan, name, value)) secrets.add(text, name);
  }
}

/** What is known of a rondo's secrets before its rows are read. */
interface SecretKeys {
  /** One for each listed name that stands for nothing, since a misspelled secret would be printed. */
  readonly problems: readonly Problem[];
  /** Set where rows hold secrets. It must see them all, since a server may show one row's secret to another. */
  readonly learnRow?: (row: Row | undefined) => void;
}

/** For a table that is not scanned to its end. */
export async function learnRows({ learnRow }: SecretKeys, table: Table | undefined): Promise<void> {
  if (table && learnRow) for await (const rows of table.rows()) rows.forEach(learnRow);
}

/** Learns every secret key that needs no row. */
export function learnSecrets(
  plan: Plan,
  layers: KeyLayers,
  secrets: Secrets,
  asked: Iterable<string> = [],
): SecretKeys {
  const names = secretNamesOf(plan, layers, asked);
  const ofMotifs = stepsOf(plan)
    .flatMap((step) => (step.kind === "motif" ? [...step.with.keys(), ...step.keys.keys()] : []))
    .filter((name) => isSecretName(plan, name));
  if (names.length === 0 && ofMotifs.length === 0) return { problems: [] };
  const builtins = builtinsOf(plan);
  const learn = (keys: Keys): void => {
    learnFrom(new Scope(keys), names, plan, secrets);
    if (ofMotifs.length === 0) return;
    for (const { scope, within } of walk([...plan.before, ...plan.steps, ...plan.after], new Scope(keys)))
      if (within.at(-1)?.step.kind === "motif") learnFrom(scope, ofMotifs, plan, secrets);
  };
  const anyRow = new AnyRowKeys(layers, builtins);
  learn(anyRow);
  learn(new Keys({ ...layers, overrides: new Map() }, builtins));
  // A cell that -e overrides is still shown in the reports.
  const variants = layers.overrides.size > 0 ? [layers, { ...layers, overrides: new Map() }] : [layers];
  const learnRow = (row: Row | undefined): void => {
    for (const variant of variants) learn(new Keys(variant, builtins, row));
  };
  const readsRows = anyRow.usedColumns.size > 0 || variants.length > 1;
  const captured = stepsOf(plan).flatMap(capturedBy);
  const scope = new Scope(anyRow);
  // A borrowed secret may be a column or a capture of the rondo that lends it.
  const problems = plan.secrets
    .filter(({ place }) => !plan.borrows || place.file === plan.file)
    .filter(
      ({ name }) =>
        variableIn(name) === undefined && !captured.includes(name) && !layers.defaults.has(name) && !known(scope, name),
    )
    .map(({ name, place }) => ({ message: `no key named "${name}"`, place, hint: anyRow.explain(name, captured) }));
  return { problems, learnRow: readsRows ? learnRow : undefined };
}
