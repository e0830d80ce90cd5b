import { listening, rondo, table, WORK } from "./inputs.ts";

/** The latency that `load` reports for more users than Bun's own cap on requests, with that cap and without. */
export async function users(refrain: string): Promise<void> {
  await using server = await listening("echo-http-server.mjs");
  const { url } = server;
  const waiting = rondo("waiting", "message: hello <<n>>, ms: 500");
  const command = [refrain, "load", waiting, "--data", table(1), "--server", url, "--vus", "1000", "--output", "json"];
  console.log("\n1,000 users of a 500 ms tool over HTTP, for 10 s");
  for (const [name, env] of [
    ["refrain load", {}],
    ["the same, capped at 256", { BUN_CONFIG_MAX_HTTP_REQUESTS: "256" }],
  ] as const) {
    const { stdout, stderr, success, resourceUsage } = Bun.spawnSync(command, { cwd: WORK, env });
    if (!success) throw new Error(`${command.join(" ")} failed\n${stderr}`);
    const { p50_ms, p99_ms, calls_per_second, calls } = JSON.parse(stdout.toString()).load;
    const latency = `p50 ${p50_ms.toFixed(0)} ms, p99 ${p99_ms.toFixed(0)} ms`;
    const cpuMs = Number(resourceUsage.cpuTime.total) / 1000 / calls;
    console.log(
      `  ${name.padEnd(36)}${latency}, ${calls_per_second.toFixed(0)} calls/s, ${cpuMs.toFixed(2)} ms of CPU each`,
    );
  }
}
