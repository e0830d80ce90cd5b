import { expect } from "bun:test";
import { law } from "./law.ts";
import { EXAMPLES, TRIALS } from "./trials.ts";

const WINDOW = 8;

/** Finds any eight characters in a row of any of the secrets. */
function windowsOf(secrets) {
  const windows = [...secrets].flatMap((secret) =>
    Array.from({ length: secret.length - WINDOW + 1 }, (_, at) => secret.slice(at, at + WINDOW)),
  );
  return new RegExp(windows.join("|"), "g");
}

function excerpt(text, windows, given = "") {
  const line = text.split("\n").find((one) => one.search(windows) >= 0 && !given.includes(one)) ?? "";
  return line.slice(Math.max(0, line.search(windows) - 150)).slice(0, 300);
}

law(
  "no eight characters of a secret reach any output or written file",
  TRIALS.secrets,
  {
    examples: EXAMPLES.secrets,
    runs: 7,
    occurs: ["sent", "masked", "an artifact", "a request", "a .snap file", "an inline baseline"],
  },
  async (stage, { flags }, saw) => {
    const { suite } = stage;
    const windows = windowsOf(suite.secrets);
    const found = (text = "") => text.match(windows)?.length ?? 0;
    const given = stage.files();

    async function leaksNothing(args, variables) {
      const { stdout, stderr, calls } = await stage.run(args, variables);
      // A rondo may hold a secret itself, and must then hold no more of it once it has its baselines.
      for (const [name, text] of Object.entries({ stdout, stderr, ...stage.files() })) {
        const leaks = found(text) > found(given[name]);
        expect(leaks, leaks ? `${name} has a secret: ${excerpt(text, windows, given[name])}` : name).toBe(false);
        if (text.includes("***")) saw("masked");
        if (name.endsWith("-reply.json")) saw("an artifact");
        if (name.endsWith("-api-requests.json") && text.includes("access_token")) saw("a request");
        if (name.endsWith(".snap")) saw("a .snap file");
        if (name.endsWith(".rondo.yaml") && text !== given[name]) saw("an inline baseline");
      }
      if (calls.some(({ say }) => found(say))) saw("sent");
    }

    const play = [".", ...suite.flags, ...flags.reports];
    await leaksNothing([...play, ...flags.dry]);
    await leaksNothing([...play, ...flags.evidence, ...flags.update]);
    // Every reply then differs from its baseline, so that each is shown in a failure.
    await leaksNothing([...play, ...flags.evidence, ...flags.compare], { LAWS_NOTE: "since changed" });
    await leaksNothing(["report", "out/run.tap", "--report", "html=out/later.html"]);
  },
);
