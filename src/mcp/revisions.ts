/** The revision that has no handshake and no session. */
export const MODERN = "2026-07-28";
export const LATEST_LEGACY = "2025-11-25";
/** The only revision that allows JSON-RPC batches. */
export const WITH_BATCHES = "2025-03-26";

/** Every published revision of the protocol. They are dates, so they compare as text. */
const REVISIONS = ["2024-11-05", WITH_BATCHES, "2025-06-18", LATEST_LEGACY, MODERN] as const;

export const PROTOCOLS = ["auto", "legacy", ...REVISIONS] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export const LOG_LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
