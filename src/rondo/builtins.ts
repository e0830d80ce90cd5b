import { dirname, resolve } from "node:path";
import { type Builtins, pendingBinding, RONDO_DIR } from "../language/template/scope.ts";
import type { Plan } from "./plan.ts";

export interface LiveBuiltins {
  workspace(): string | undefined;
  port(): number | undefined;
  servicePort(service: string): number;
}

const SERVICE_PORT = /^services\.([^.]+)\.port$/;

export function variableIn(name: string): string | undefined {
  return name.startsWith("env.") ? name.slice(4) : undefined;
}

/** Without `live`, the workspace and the ports are pending. */
export function builtinsOf(plan: Plan, live?: LiveBuiltins): Builtins {
  return (name) => {
    if (name === RONDO_DIR) return { value: resolve(dirname(plan.file)) };
    if (name === "port" || (name === "workspace" && plan.workspace)) {
      const value = live?.[name]();
      return live ? (value === undefined ? undefined : { value: String(value) }) : pendingBinding(name);
    }
    const service = plan.services.size > 0 ? SERVICE_PORT.exec(name)?.[1] : undefined;
    if (service !== undefined && plan.services.has(service))
      return live ? { value: String(live.servicePort(service)) } : pendingBinding(name);
    const variable = variableIn(name);
    const value = variable !== undefined && Object.hasOwn(process.env, variable) ? process.env[variable] : undefined;
    return value === undefined ? undefined : { value };
  };
}
