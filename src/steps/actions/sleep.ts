import { asDuration } from "../../base/duration.ts";
import { pause } from "../../base/system/wait.ts";
import { described } from "../../language/yaml/readers.ts";
import { setting } from "../../language/yaml/template-readers.ts";
import { localAction } from "./action.ts";

export const sleep = localAction({
  value: described("Waits this long, such as 250ms.", setting(asDuration)),
  without: ["ignore_errors"],
  label: (duration) => duration.template.source,
  resolve(duration, _options, { scope }) {
    const ms = duration.resolve(scope) ?? 0;
    return { description: `sleep ${duration.template.render(scope)}`, perform: ({ signal }) => pause(ms, signal) };
  },
});
