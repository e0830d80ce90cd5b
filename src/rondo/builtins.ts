import { dirname, resolve } from "node:path";
import { type Builtins, pendingBinding, RONDO_DIR } from "../language/template/scope.ts";
import type { Plan } from "./plan.ts";

export interface LiveBuiltins {
  workspace(): string | undefined;
  port(): number | undefined;
  servicePort(service: string): number;
  apiUrl(api: string): string;
}

const SERVICE_PORT = /^services\.([^.]+)\.port$/;
const API_URL = /^apis\.([^.]+)\.url$/;

export function variableIn(name: string): string | undefined {
  return name.startsWith("env.") ? name.slice(4) : undefined;
}

/** Without `live`, the workspace, the ports and the APIs are pending. */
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
    const api = plan.apis.size > 0 ? API_URL.exec(name)?.[1] : undefined;
    if (api !== undefined && plan.apis.has(api)) return live ? { value: live.apiUrl(api) } : pendingBinding(name);
    const variable = variableIn(name);
    const value = variable !== undefined && Object.hasOwn(process.env, variable) ? process.env[variable] : undefined;
    return value === undefined ? undefined : { value };
  };
}
