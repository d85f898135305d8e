// Written by `onward setup`, which replaces or removes this file.
import { execFile } from "node:child_process";

const [program, ...args] = ["onward", "hook"];

// Before 1.0 there is no `agent_settled`, so the end of a turn is `agent_end`.
const EVENTS = { agent_end: "Stop", session_compact: "PreCompact", session_shutdown: "SessionEnd" };

async function hook(name, context, prompt?) {
  try {
    const payload = {
      hook_event_name: name,
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      prompt,
    };
    const output: string = await new Promise((resolve) => {
      const child = execFile(program, args, { timeout: 10000 }, (_, printed) => resolve(printed));
      child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
    });
    return JSON.parse(output).additionalContext;
  } catch {
    return undefined;
  }
}

export default function (pi) {
  pi.on("before_agent_start", async (event, context) => {
    const content = await hook("UserPromptSubmit", context, event.prompt);
    return content ? { message: { customType: "onward", content, display: false } } : undefined;
  });
  for (const [theirs, ours] of Object.entries(EVENTS)) {
    pi.on(theirs, async (_, context) => void (await hook(ours, context)));
  }
}
