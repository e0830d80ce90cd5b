// The variables of OpenTelemetry that Refrain reads. One that is empty counts as not set.
import { version } from "../../package.json";
import { badInput } from "../base/fatal.ts";

/** Reads `name=value` pairs between commas, which are percent-encoded. No message shows one, as it may be a credential. */
function readPairs(variable: string, what: string, add: (name: string, value: string) => void): void {
  for (const [index, pair] of (process.env[variable] ?? "").split(",").entries()) {
    if (pair.trim() === "") continue;
    try {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair.trim()) as string[] as [string, string, string];
      add(decodeURIComponent(name.trim()), decodeURIComponent(value.trim()));
    } catch {
      const message = `entry ${index + 1} of ${variable} is not ${what}`;
      throw badInput({ message, hint: "write name=value, with a percent-encoded value" });
    }
  }
}

/** The variable for traces replaces that for all signals, whose key may be another collector's. */
export function collectorHeaders(): Headers {
  const headers = new Headers();
  const ofTraces = "OTEL_EXPORTER_OTLP_TRACES_HEADERS";
  const variable = process.env[ofTraces]?.trim() ? ofTraces : "OTEL_EXPORTER_OTLP_HEADERS";
  readPairs(variable, "a header", (name, value) => headers.append(name, value));
  return headers;
}

export function resourceAttributes(): Record<string, string> {
  const attributes = new Map([["service.version", version]]);
  readPairs("OTEL_RESOURCE_ATTRIBUTES", "an attribute", (name, value) => attributes.set(name, value));
  attributes.set("service.name", process.env.OTEL_SERVICE_NAME?.trim() || attributes.get("service.name") || "refrain");
  return Object.fromEntries(attributes);
}
