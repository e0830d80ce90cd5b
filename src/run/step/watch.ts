// What happens beside the wire during a step: requests to the fake APIs, changes of the workspace, and lines on stderr.

import type { Traffic } from "../../apis/traffic.ts";
import { withholdCredentials } from "../../apis/traffic.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import {
  changesBetween,
  type FolderState,
  hashOf,
  stateOf,
  timelessHashOf,
} from "../../base/system/files/file-changes.ts";
import { withoutColours } from "../../base/system/process/log.ts";
import { type Deadline, nextTurn, timeLeft, within } from "../../base/system/wait.ts";
import { CHANGES, STDERR } from "../../language/template/formula.ts";
import { readsBeside } from "../../rondo/analysis/client-uses.ts";
import { serversHeardBy } from "../../rondo/servers.ts";
import { group } from "../../steps/actions/group.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { isIdempotent } from "../../steps/checks/conduct.ts";
import { outputCheckResult } from "../../steps/checks/expectations.ts";
import type { Server } from "../environment/server.ts";
import type { Stack } from "../environment/stack.ts";
import type { ActionContext } from "../hooks.ts";
import { argumentTest, awaitAborts, trafficOf } from "./api-traffic.ts";
import { scopeForWaiting } from "./await-notifications.ts";
import { sentCall } from "./output.ts";
import type { Resolved } from "./resolve.ts";

/** Gives a workspace's state. With the last one at hand, only the files that were touched since are read. */
function looker(hash: typeof hashOf): (stack: Stack) => FolderState {
  const lastStates = new WeakMap<Stack, FolderState>();
  return (stack) => {
    const state = stateOf(stack.workspace() as string, lastStates.get(stack), hash);
    lastStates.set(stack, state);
    return state;
  };
}

const [filesOf, timelessFilesOf] = [looker(hashOf), looker(timelessHashOf)];

/** Gives a function that tells what has changed since. */
function changesFromNow(stack: Stack, look: typeof filesOf): () => string[] {
  const before = look(stack);
  return () => changesBetween(before, look(stack));
}

/** Watches one step, over all its tries. */
export class Watch {
  readonly traffic?: Traffic;
  readonly #changes?: () => string[];
  readonly #conductChanges?: () => string[];
  /** Absent unless the step reads their stderr. */
  readonly #servers?: readonly Server[];
  #stderr = "";
  #onStderr?: () => void;

  constructor(
    private readonly resolved: Resolved,
    private readonly context: ActionContext,
  ) {
    const { step } = resolved;
    const { apis, scope, rondo, environment } = context;
    if (apis && !apis.isShared) this.traffic = trafficOf(step, apis, context);
    (this.traffic ?? apis?.current)?.argumentTests.push(argumentTest(resolved, context));
    if (!environment) return;
    if (readsBeside(step, CHANGES, scope)) this.#changes = changesFromNow(environment.stack, filesOf);
    // A service writes its files whenever it likes. A tool that only notes when it last wrote is still idempotent.
    if (step.watchesConduct && rondo.plan.workspace && rondo.plan.services.size === 0)
      this.#conductChanges = changesFromNow(
        environment.stack,
        isIdempotent(resolved.request?.tool) ? timelessFilesOf : filesOf,
      );
    if (readsBeside(step, STDERR, scope))
      this.#servers = serversHeardBy(step, rondo).map((name) => environment.stack.server(name));
  }

  /** What happens during `work` is the step's. */
  async during<T>(work: () => Promise<T>): Promise<T> {
    // Stderr is a pipe of its own, which may still hold the lines of an earlier step.
    if (this.#servers && this.#stderr === "") await nextTurn();
    const stops = this.#servers?.map((server) => server.listen(this.#hear));
    const { traffic, context, resolved } = this;
    try {
      return await (traffic && context.apis
        ? context.apis.during(traffic, work, resolved.step.action === group)
        : work());
    } finally {
      for (const stop of stops ?? []) stop();
    }
  }

  /** Waits for what the step expects and has not come yet, and adds to a try's output all that did come. */
  async complete(output: CallOutput, deadline: Deadline): Promise<void> {
    const { traffic, context } = this;
    const { step } = this.resolved;
    if (this.#servers) await this.#awaitStderr(this.#servers, output, deadline);
    if (traffic) {
      if (step.requests) await awaitAborts(traffic, step, context.scope, deadline);
      if (step.requests === "named") withholdCredentials(traffic.exchanges, context.run.secrets);
      Object.assign(output, { requests: traffic.requests });
    }
    if (this.#changes) Object.assign(output, { changes: this.#changes() });
    if (!step.watchesConduct) return;
    const { tool, args } = sentCall(this.resolved);
    Object.assign(output, {
      conduct: { tool, args, exchanges: traffic?.exchanges, changes: this.#conductChanges?.() },
    });
  }

  readonly #hear = (text: string): void => {
    if (this.#stderr.length <= LIMITS.logBytes) this.#stderr += text;
    this.#onStderr?.();
  };

  async #awaitStderr(servers: readonly Server[], output: CallOutput, deadline: Deadline): Promise<void> {
    const expectation = this.resolved.step.expect.find(({ key }) => key === STDERR);
    const scope = expectation && scopeForWaiting(this.resolved, output, this.context.scope, STDERR);
    const own = output.stderr ?? "";
    for (let isOnTime = true; ; ) {
      await nextTurn();
      if (this.#stderr.length > LIMITS.logBytes)
        throw new ProblemError({
          message: `the server wrote more than the limit of ${formatBytes(LIMITS.logBytes)} to stderr`,
        });
      Object.assign(output, { stderr: withoutColours(own + this.#stderr) });
      if (!scope || !isOnTime || !servers.some((server) => server.hasStarted && !server.isLost)) return;
      // A value that could never work has no `expected`, and is not waited for.
      if (!outputCheckResult(expectation, output, scope, false).problems.some(({ expected }) => expected)) return;
      const { promise, resolve } = Promise.withResolvers<void>();
      this.#onStderr = resolve;
      isOnTime = (await within(timeLeft(deadline), promise, deadline.signal)) && timeLeft(deadline) > 0;
    }
  }
}
