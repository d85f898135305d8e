// Written by `onward setup`, which replaces or removes this file.
// OpenCode 1 calls `server` and OpenCode 2 calls `setup`. An exception would fail the prompt.
import { spawn } from "node:child_process"

const [program, ...args] = ["onward", "hook"]

const EVENTS = {
  "session.idle": "Stop",
  "session.execution.succeeded": "Stop",
  "session.execution.failed": "StopFailure",
  "session.compacted": "PreCompact",
  "session.compaction.ended": "PreCompact",
}

function hook(name, session, cwd, more) {
  return new Promise((resolve, reject) => {
    // Detached, because a headless run ends its process group as soon as the turn is over.
    const options = { stdio: ["pipe", "pipe", "ignore"], detached: true, windowsHide: true }
    const child = spawn(program, args, { ...options, timeout: 10000 })
    const chunks = []
    child.on("error", reject).on("close", () => resolve(Buffer.concat(chunks).toString()))
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.stdin.on("error", reject)
    child.stdin.end(JSON.stringify({ hook_event_name: name, session_id: session, cwd, ...more }))
  })
    .then((output) => JSON.parse(output).additionalContext)
    .catch(() => undefined)
}

async function contextFor(session, cwd, prompt, describe) {
  const found = await Promise.resolve().then(describe).catch(() => undefined)
  const isSubagent = (found?.data ?? found)?.parentID
  return isSubagent ? undefined : hook("UserPromptSubmit", session, cwd, { prompt })
}

// A command that succeeds starts no process, unless its status may hide that of an earlier part.
function fixFor(session, cwd, tool, input, output, status) {
  if (!["bash", "shell"].includes(tool) || !Number.isInteger(status)) return
  if (!status && !/[|;\n]/.test(input?.command)) return
  const result = { tool_name: "Bash", tool_input: input, tool_response: { output, status } }
  return hook("PostToolUse", session, cwd, result)
}

function report(event, cwd) {
  const session = (event.properties ?? event.data)?.sessionID
  if (EVENTS[event.type] && session) return hook(EVENTS[event.type], session, cwd)
}

export default {
  id: "onward",

  async server({ client, directory }) {
    return {
      event: async ({ event }) => void (await report(event, directory)),
      "chat.message": async ({ sessionID }, { message, parts }) => {
        const prompt = parts.map((part) => part.text ?? "").join("\n")
        const describe = () => client.session.get({ path: { id: sessionID } })
        const text = await contextFor(sessionID, directory, prompt, describe)
        if (!text || !parts.at(-1)?.id) return
        // Parts are ordered by id, and the brief follows the prompt.
        const id = `${parts.at(-1).id}z`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      },
      "tool.execute.after": async ({ tool, sessionID, args }, result) => {
        const status = result?.metadata?.exit
        const text = await fixFor(sessionID, directory, tool, args, result?.output, status)
        if (text) result.output += `\n\n${text}`
      },
    }
  },

  async setup({ session, tool, event, location }) {
    await session.hook("prompt", async ({ sessionID, prompt }) => {
      const describe = () => session.get({ sessionID })
      const text = await contextFor(sessionID, location.directory, prompt?.text, describe)
      if (text) await session.synthetic({ sessionID, text, resume: false }).catch(() => {})
    })
    await tool?.hook("execute.after", async (call) => {
      const { output, exit } = call.result?.output ?? {}
      const text = await fixFor(call.sessionID, location.directory, call.tool, call.input, output, exit)
      if (!text || !Array.isArray(call.result.content)) return
      call.result = { ...call.result, content: [...call.result.content, { type: "text", text }] }
    })
    const listening = new AbortController()
    const listen = async () => {
      for await (const each of event.subscribe({ signal: listening.signal })) {
        await report(each, each.location?.directory ?? location.directory)
      }
    }
    listen().catch(() => {})
    return () => listening.abort()
  },
}
