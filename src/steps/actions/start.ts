import { mistake } from "../../language/yaml/node.ts";
import { described, flag, mapped } from "../../language/yaml/readers.ts";
import { localAction } from "./action.ts";
import { LOCAL_CHECKS } from "./local.ts";

const always = mapped(flag, (value, node) => {
  if (!value) throw mistake(node, "start takes only true", "to skip it, use when");
});

export const start = localAction({
  value: described("Starts the server afresh. The output is its stderr, and an exit satisfies is_error.", always),
  hasOutput: true,
  servers: "own",
  checks: LOCAL_CHECKS,
  // What a server asks for as it starts belongs to no step.
  without: ["routes"],
  resolve: () => ({
    description: "start the server afresh",
    async perform({ servers, timeoutMs }) {
      const { stderr, code } = await servers.restart(timeoutMs);
      const error = code === undefined ? undefined : { message: `the server exited with code ${code}`, stderr };
      return { text: stderr, error, code, isFromServer: true };
    },
  }),
});
