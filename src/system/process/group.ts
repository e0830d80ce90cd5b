const POLL_MS = 2;

/** Windows has no process groups. There, a process's tree stands in, for as long as its root lives. */
export const HAS_GROUPS: boolean = process.platform !== "win32";

/** Whether any process of the group was there to get the signal. */
export function signalGroup(leader: number, signal: "SIGTERM" | "SIGKILL" | 0): boolean {
  try {
    if (HAS_GROUPS) return process.kill(-leader, signal);
    if (signal === 0) return process.kill(leader, 0);
    return Bun.spawnSync(["taskkill", "/pid", String(leader), "/t", "/f"], { windowsHide: true }).success;
  } catch {
    return false;
  }
}

/** Whether the group emptied within the time. No event tells of a process that is not our own child. */
export async function groupEnds(leader: number, ms: number): Promise<boolean> {
  const until = performance.now() + ms;
  while (signalGroup(leader, 0)) {
    if (performance.now() > until) return false;
    await Bun.sleep(POLL_MS);
  }
  return true;
}
