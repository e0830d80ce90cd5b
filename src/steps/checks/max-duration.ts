import { asDuration, formatDuration } from "../../base/duration.ts";
import { described } from "../../language/yaml/readers.ts";
import { setting } from "../../language/yaml/template-readers.ts";
import { outputCheck } from "./check.ts";

export const maxDuration = outputCheck({
  value: described("The last attempt's call took no longer than this, such as 500ms.", setting(asDuration)),
  provesContent: false,
  mayReject: true,
  actual: (call) => call.durationMs,
  resolve(value, scope) {
    const mostMs = value.resolve(scope) ?? Number.POSITIVE_INFINITY;
    return {
      judge({ durationMs }) {
        if (durationMs <= mostMs) return [];
        const expected = `at most ${formatDuration(mostMs)}`;
        return [{ message: "the call took too long", expected, actual: formatDuration(durationMs) }];
      },
    };
  },
});
