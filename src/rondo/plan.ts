import type { ApiPlan, RoutePlan } from "../apis/routes.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { Place } from "../base/problem.ts";
import type { Beside, Formula } from "../language/template/formula.ts";
import type { Setting } from "../language/template/setting.ts";
import type { Template } from "../language/template/template.ts";
import type { ValueTemplate } from "../language/template/value.ts";
import type { MapNode, Node } from "../language/yaml/node.ts";
import type { Source } from "../language/yaml/source.ts";
import type { Algorithm, SecretMethod, TlsSettings } from "../mcp/credentials.ts";
import type { LogLevel, Protocol } from "../mcp/protocol.ts";
import type { ServerSettings } from "../mcp/session.ts";
import type { Action, CallAction } from "../steps/actions/action.ts";
import type { Selector } from "../steps/actions/choose-output.ts";
import type { Expectation } from "../steps/checks/expectations.ts";
import type { NumberRange } from "../table/list.ts";
import type { TableSettings } from "../table/reader.ts";
import type { Modifiers } from "./modifiers.ts";

export interface StepBase {
  /** Its `name`, or else what it does. */
  readonly name: Template;
  /** Unique among its siblings, and independent of their order where their names differ. */
  readonly id: string;
  readonly at: Place;
  readonly tags: readonly string[];
  readonly when?: Formula;
}

export interface Retry {
  readonly retries: number;
  readonly delay?: Setting<number | undefined>;
  readonly until?: Formula;
}

export interface FormAnswer {
  readonly action: string;
  readonly content?: ValueTemplate;
  /** Whether the fields that `content` leaves out get the form's defaults. */
  readonly defaults: boolean;
}

export interface SampleAnswer {
  /** The model's text, or the whole result. */
  readonly sample: Template | ValueTemplate;
}

export type AnswerPlan = FormAnswer | SampleAnswer;

interface SnapshotSettings {
  readonly enabled: boolean;
  /** The texts of `result`. */
  readonly baseline?: readonly string[];
  /** Where the step's map starts in its file. */
  readonly offset: number;
}

/** How a step reads what comes beside its response: by its name in an expression, which a key may hide, or only by its check. */
export type SideUses = Readonly<Partial<Record<Beside, "named" | "checked">>>;

/** An action as one step wrote it. Only the action itself knows the types of its value and options. */
export interface ActionStep extends StepBase, SideUses {
  readonly kind: "action";
  readonly action: Action;
  readonly value: unknown;
  readonly options: Readonly<Record<string, unknown>>;
  readonly loop?: ValueTemplate;
  /** Set where only these items of its loop are chosen. */
  readonly items?: ReadonlySet<string | undefined>;
  readonly ignoreErrors: boolean;
  /** Whether all that its call does beside the wire is gathered, for `free_of` and for `fuzz`. */
  readonly watchesConduct?: boolean;
  readonly server?: { readonly name: string; readonly place: Place };
  readonly grab?: Setting<Selector | undefined>;
  readonly echo?: string;
  readonly collect?: string;
  readonly retry?: Retry;
  readonly modifiers?: Modifiers;
  readonly answers?: readonly AnswerPlan[];
  readonly routes?: readonly RoutePlan[];
  readonly cancelAfter?: Setting<number | undefined>;
  readonly expect: readonly Expectation[];
  readonly snapshot: SnapshotSettings;
}

export interface CallStep extends ActionStep {
  readonly action: CallAction;
}

export function isCall(step: Step): step is CallStep {
  return step.kind === "action" && step.action.kind === "call";
}

export interface BlockStep extends StepBase {
  readonly kind: "block";
  readonly isNamed: boolean;
  /** Set where its steps are in flight at once. This one has the routes and checks of them all. */
  readonly together?: ActionStep;
  readonly block: readonly Step[];
  readonly rescue: readonly Step[];
  readonly always: readonly Step[];
}

export interface MotifStep extends StepBase {
  readonly kind: "motif";
  readonly keys: ReadonlyMap<string, ValueTemplate>;
  readonly with: ReadonlyMap<string, ValueTemplate>;
  readonly steps: readonly Step[];
}

export type Step = ActionStep | BlockStep | MotifStep;

/** `auth` for an OAuth client, by the keys that the rondo writes. */
export interface ClientPlan {
  readonly issuer: Setting<string>;
  readonly client_id: Template;
  readonly client_secret?: Template;
  readonly method?: Setting<SecretMethod | undefined>;
  readonly private_key?: Template;
  readonly algorithm?: Setting<Algorithm | undefined>;
  readonly key_id?: Template;
  readonly certificate?: Template;
  readonly assertion_audience?: Template;
  readonly refresh_token?: Template;
  readonly scope?: Template;
  readonly resource?: Setting<string | false | undefined>;
  readonly audience?: Template;
}

export type AuthPlan = ClientPlan | { readonly command: readonly Template[] };

export type TlsPlan = Readonly<Partial<Record<keyof TlsSettings, Template>>>;

export interface ServerPlan {
  readonly command?: Template;
  readonly args: readonly Template[];
  readonly env: ReadonlyMap<string, Template>;
  readonly cwd?: Template;
  readonly url?: Template;
  readonly headers: ReadonlyMap<string, Template>;
  readonly auth?: AuthPlan;
  readonly tls?: TlsPlan;
  readonly transport?: Setting<ServerSettings["transport"]>;
  readonly protocol?: Setting<Protocol>;
  readonly roots?: readonly { readonly uri: Template; readonly name?: Template }[];
  readonly log_level?: Setting<LogLevel>;
  readonly extensions?: ReadonlyMap<string, ValueTemplate | undefined>;
  readonly stop_timeout?: Setting<number | undefined>;
  readonly ignore_hosts?: readonly Template[];
  /** The JSON-RPC codes by which it refuses bad input, besides those of the protocol. */
  readonly refusals?: readonly number[];
}

/** A server as the rondo gives it: written out, or by its name in a host's configuration. */
export type ServerEntry = ServerPlan | { readonly configured: string; readonly place: Place };

export interface CommandPlan {
  readonly command: readonly Template[];
  readonly place: Place;
}

export interface WorkspacePlan {
  /** Relative to the file that wrote it. */
  readonly copy?: Template;
  readonly files: readonly { readonly path: Template; readonly content: Template }[];
  readonly setup: readonly CommandPlan[];
  readonly teardown: readonly CommandPlan[];
}

/** A program that the servers need. */
export interface ServicePlan extends Pick<ServerPlan, "args" | "env" | "cwd" | "stop_timeout"> {
  readonly command: Template;
  /** All that are given must hold. */
  readonly ready: {
    readonly port?: Setting<number>;
    readonly url?: Setting<string>;
    readonly log?: Setting<(log: string) => boolean>;
  };
  readonly place: Place;
}

/** The sets of rules that `hosts` and `--host` choose among. The first is always in force. */
export const HOST_NAMES = ["common", "openai-strict", "gemini", "bedrock", "vscode", "cursor", "claude-code"] as const;
export type HostName = (typeof HOST_NAMES)[number];

/** Waives a rule of `check` for one tool, or without one for all. */
export interface RuleWaiver {
  readonly rule: string;
  readonly tool?: string;
  readonly reason: string;
  readonly place: Place;
}

export type WaiverKind = "skip" | "error_only" | "no_bad_args";

/** The servers that are examined. Absent for all. */
export type ChosenServers = readonly { readonly name: string; readonly place: Place }[];

export interface CoveragePlan {
  readonly servers?: ChosenServers;
  /** The rondo, or the base file, that wrote it. */
  readonly file: string;
  /** What is gated besides the tools. */
  readonly include: readonly ("prompts" | "resources")[];
  readonly probe: "read-only" | "all" | "none";
  readonly waivers: readonly {
    readonly kind: WaiverKind;
    readonly tool: string;
    readonly reason: string;
    readonly place: Place;
  }[];
}

export interface FuzzPlan {
  readonly servers?: ChosenServers;
  readonly skip: CoveragePlan["waivers"];
  readonly keep: readonly { readonly name: string; readonly place: Place }[];
}

export interface DataFile extends TableSettings {
  /** Paths or globs. */
  readonly files: readonly string[];
  readonly sheets?: readonly string[];
  readonly place: Place;
}

export type DataPlan = DataFile | { readonly rows: readonly { readonly place: Place; readonly values: JsonObject }[] };

/** One axis under `matrix`. */
export type AxisPlan = { readonly key: string } & (
  | { readonly values: readonly { readonly value: string; readonly place: Place }[] }
  | { readonly range: NumberRange; readonly place: Place }
);

/** What only `serve` reads. Other commands accept anything here, so it is kept as it was written. */
interface Signature {
  readonly description?: string;
  readonly params: readonly MapNode[];
  readonly returns?: Node;
}

/** A rondo, checked and compiled. It never changes. */
export interface Plan {
  readonly file: string;
  /** Its own text, then that of its base files and motifs. */
  readonly sources: readonly Source[];
  /** What those files say of how a row is played. Comments, rows and labels are no part of it. */
  spelling(): Json;
  readonly name: string;
  readonly signature: Signature;
  /** The first is the default. */
  readonly servers: ReadonlyMap<string, ServerEntry>;
  readonly keys: ReadonlyMap<string, ValueTemplate>;
  readonly defaults?: Modifiers;
  readonly data?: DataPlan;
  readonly matrix: readonly AxisPlan[];
  readonly label?: Template;
  /** Names a row's known bug. */
  readonly xfail?: Template;
  readonly scenario?: Template;
  readonly before: readonly Step[];
  readonly steps: readonly Step[];
  readonly after: readonly Step[];
  readonly secrets: readonly { readonly name: string; readonly place: Place }[];
  readonly workspace?: WorkspacePlan;
  /** In the order of their starts. */
  readonly services: ReadonlyMap<string, ServicePlan>;
  readonly apis: ReadonlyMap<string, ApiPlan>;
  readonly isolate: "none" | "row" | "scenario" | "files" | "job";
  /** Whether its warnings are failures. */
  readonly strict: boolean;
  readonly coverage?: CoveragePlan;
  readonly fuzz?: FuzzPlan;
  readonly hosts?: readonly HostName[];
  readonly ruleWaivers?: readonly RuleWaiver[];
  /** Whether it takes its servers and the like from another rondo. */
  readonly borrows?: boolean;
}
