// Written by `onward setup`, which replaces or removes this file.
import { execFile } from "node:child_process";

const [program, ...args] = ["onward", "hook"];

// Before 1.0 there is no `agent_settled`, so the end of a turn is `agent_end`.
const EVENTS = { agent_end: "Stop", session_compact: "PreCompact", session_shutdown: "SessionEnd" };

async function hook(name, context, more = {}) {
  try {
    const payload = {
      hook_event_name: name,
      session_id: context.sessionManager.getSessionId(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      ...more,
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
    const content = await hook("UserPromptSubmit", context, { prompt: event.prompt });
    return content ? { message: { customType: "onward", content, display: false } } : undefined;
  });
  pi.on("tool_result", async ({ toolName, input, content, structuredContent, isError }, context) => {
    if (!["bash", "powershell"].includes(toolName) || !Array.isArray(content)) return;
    const output = content.map((block) => block.text ?? "").join("\n");
    // One that was aborted or ran out of time has no status.
    const status = isError ? Number(/exited with code (-?\d+)\s*$/.exec(output)?.[1]) : 0;
    // A command that succeeds starts no process, unless its status may hide that of an earlier part.
    if (Number.isNaN(status) || !(status || /[|;\n]/.test(input?.command))) return;
    const result = { tool_name: "Bash", tool_input: input, tool_response: { output, status } };
    const text = await hook("PostToolUse", context, result);
    return text ? { content: [...content, { type: "text", text }], structuredContent } : undefined;
  });
  for (const [theirs, ours] of Object.entries(EVENTS)) {
    pi.on(theirs, async (_, context) => void (await hook(ours, context)));
  }
}
