// What the notes servers offer under both generations of the SDK. Each adds `summarise`, which samples; `roots`; and
// `research`, a task that asks for a name and, given the topic "forever", then never ends.
import { z } from "zod";
import { text } from "./tools.ts";

export const TODAY = "notes://today";
export const CAPABILITIES = {
  logging: {},
  tools: { listChanged: true },
  resources: { subscribe: true, listChanged: true },
};
export const SAMPLING = { messages: [{ role: "user", content: { type: "text", text: "Sum it up" } }], maxTokens: 9 };
export const TOPIC = z.object({ topic: z.string() });

const LATE_MS = 30;
let hasGrown = false;

const note = (uri) => ({ contents: [{ uri: uri.href, text: `Note at ${uri.href}` }] });

/** `era` has the SDK's classes, and does what the eras do differently. `era.call(context)` serves one request. */
export function offerNotes(server, era) {
  const tool = (name, shape, run) =>
    server.registerTool(name, { inputSchema: z.object(shape), annotations: { readOnlyHint: true } }, (args, context) =>
      run(args, era.call(context)),
    );
  tool("import", { steps: z.number(), uri: z.string().default(TODAY) }, async ({ steps, uri }, call) => {
    const { progressToken } = call.meta;
    for (let progress = 1; progressToken !== undefined && progress <= steps; progress++)
      await call.notify({ method: "notifications/progress", params: { progressToken, progress, total: steps } });
    await call.log("debug", `reading ${steps}`);
    await call.log("error", `imported ${steps}`);
    setTimeout(() => era.updated(uri), LATE_MS);
    return text(uri);
  });
  tool("meta", {}, (_args, { meta }) => text(JSON.stringify(meta)));
  tool("tenant", { name: z.string() }, (_args, { meta }) => text(meta.tenant));
  tool("capabilities", {}, (_args, call) =>
    text(
      Object.keys(call.capabilities)
        .filter((key) => key !== "extensions")
        .sort()
        .join() || "none",
    ),
  );
  const offerLate = () => tool("late", { n: z.number() }, ({ n }) => text(n + 1));
  if (hasGrown) offerLate();
  tool("grow", {}, () => {
    hasGrown = true;
    offerLate();
    era.toolsChanged?.();
    return text("grown");
  });

  const lang = era.completable(z.string(), (typed) => ["python", "perl", "go"].filter((one) => one.startsWith(typed)));
  server.registerPrompt(
    "review",
    { argsSchema: era.promptArguments({ lang, tone: z.string().optional() }) },
    (args) => ({
      messages: [{ role: "user", content: { type: "text", text: `Review this ${args.lang}` } }],
    }),
  );
  server.registerResource("today", TODAY, {}, note);
  server.registerResource("day", new era.ResourceTemplate("notes://day/{date}", { list: undefined }), {}, note);
}
