export const say = (text) => ({ content: [{ type: "text", text }] });
export const structured = (value) => ({ ...say(JSON.stringify(value)), structuredContent: value });
export const refuse = (reason) => ({ ...say(reason), isError: true });

/** Gives what `run` throws as an error result with its `message` or its `stack`. Uncaught, it would be a -32603. */
export const reporting = (part, run) => (args) => {
  try {
    return run(args);
  } catch (error) {
    return refuse(error[part]);
  }
};

/** Works in a callback, as with an old database driver. A throw there ends the process. */
export const inCallback = (work) => new Promise((resolve) => setImmediate(work, resolve));
