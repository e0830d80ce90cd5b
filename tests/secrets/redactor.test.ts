import { describe, expect, test } from "bun:test";
import { Redactor } from "../../src/base/secrets/redactor.ts";
import { Secrets } from "../../src/base/secrets/secrets.ts";

describe("a secret inside base64 is masked in a failed case's", () => {
  const encoded = btoa("hunter2-more");
  const suite = { name: "t", file: "t.yaml", columns: [] };
  const shown = (fields) => {
    const secrets = new Secrets();
    secrets.add("hunter2-more");
    const result = { name: "t", suite, status: "failed", durationMs: 0, steps: [], ...fields };
    return new Redactor(secrets).event({ type: "case", result }).result;
  };
  const finding = { kind: "crash", args: { login: [`Basic ${encoded}`] }, message: `bad ${encoded}`, repeats: true };
  const search = { number: 1, tool: "t", calls: 1, accepted: 0, findings: [finding] };

  test("name, which under --strict is a warning", () => {
    expect(shown({ name: `warning: stray ${encoded}` }).name).toBe("warning: stray ***");
  });

  test("finding's message", () => {
    expect(shown({ search }).search.findings[0].message).toBe("bad ***");
  });

  test("finding's arguments", () => {
    expect(shown({ search }).search.findings[0].args).toEqual({ login: ["Basic ***"] });
  });
});
