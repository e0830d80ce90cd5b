import { ENVELOPE, Spans } from "./otlp/spans.ts";
import type { CreateReporter } from "./reporter.ts";

/** One request of OTLP/JSON, on one line, as a collector reads it from a file. */
export const createReporter: CreateReporter = (sink) => {
  let separator = "";
  const spans = new Spans((span) => {
    sink.write(separator + span);
    separator = ",";
  });
  return (event) => {
    if (event.type === "start") sink.write(ENVELOPE.opening);
    spans.observe(event);
    if (event.type === "end") sink.write(ENVELOPE.closing);
  };
};
