// In a file of its own, since the HTML page's script may reach nothing that needs Bun.
export type Status = "passed" | "failed" | "errored" | "skipped";
