"""What differs between the agents: settings, command line and the names of tools."""

import json
from pathlib import Path

from .agent import Agent
from .wire import Call

KEY = "dummy"


class Claude(Agent):
    name = "claude"

    def configure(self, url):
        self.write(".claude/settings.json", {"permissions": {"allow": ["Bash", "Write"]}})
        self.environment = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def options(self, resume):
        permissions = ["--allowedTools=mcp__onward__search", "--permission-mode=default"]
        return [*permissions, *["--continue"] * resume, "-p"]

    def create(self, path, line):
        return Call("Write", {"file_path": str(Path.cwd() / path), "content": f"{line}\n"})

    def shell(self, command):
        return Call("Bash", {"command": command})

    def search(self, query):
        tool = "mcp__onward__search"
        return [Call("ToolSearch", {"query": f"select:{tool}"}), Call(tool, {"query": query})]


class Codex(Agent):
    name = "codex"

    def configure(self, url):
        settings = [
            'model_provider = "scripted"',
            'approval_policy = "never"',
            'sandbox_mode = "danger-full-access"',
            "[model_providers.scripted]",
            'name = "Scripted"',
            f'base_url = "{url}/v1"',
            'env_key = "SCRIPTED_KEY"',
        ]
        self.write(".codex/config.toml", "\n".join(settings) + "\n")
        self.environment = {"SCRIPTED_KEY": KEY}

    def options(self, resume):
        return ["exec", "--dangerously-bypass-hook-trust", *["resume", "--last"] * resume]

    def create(self, path, line):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch\n"
        return self._script("apply_patch", patch)

    def shell(self, command):
        return self._script("exec_command", {"cmd": command})

    def search(self, query):
        return [self._script("mcp__onward__search", {"query": query})]

    def _script(self, tool, argument):
        return Call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")


class Gemini(Agent):
    name = "gemini"

    def configure(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        self.write(".gemini/settings.json", settings)
        self.environment = {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_MODEL": "gemini-2.5-pro",  # Else it first asks a model which model to use.
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def options(self, resume):
        return ["--yolo", *["--resume", "latest"] * resume, "-p"]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def search(self, query):
        return [Call("mcp_onward_search", {"query": query})]


class OpenCode1(Agent):
    name = "opencode"

    def configure(self, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
            "models": {"model": {}},
        }
        settings = {"model": "scripted/model", "provider": {"scripted": provider}}
        self.write(".config/opencode/opencode.json", settings)
        self.environment = {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",  # Any plugin makes it wait for an npm install.
        }

    def options(self, resume):
        return ["run", *["--continue"] * resume]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def search(self, query):
        return [Call("onward_search", {"query": query})]


class OpenCode2(OpenCode1):
    prefix = "opencode2"

    def options(self, resume):
        return ["run", "--standalone", *["--continue"] * resume]

    def shell(self, command):
        return Call("shell", {"command": command})


class Copilot(Agent):
    name = "copilot"

    def configure(self, url):
        self.environment = {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "scripted",
        }

    def options(self, resume):
        return ["--allow-all-tools", *["--continue"] * resume, "-p"]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def search(self, query):
        return [Call("onward-search", {"query": query})]


class Pi(Agent):
    name = "pi"

    def configure(self, url):
        provider = {
            "api": "openai-completions",
            "baseUrl": f"{url}/v1",
            "apiKey": KEY,
            "models": [{"id": "model"}],
        }
        self.write(".pi/agent/models.json", {"providers": {"scripted": provider}})
        self.environment = {"PI_OFFLINE": "1"}

    def options(self, resume):
        return ["--model", "scripted/model", *["--continue"] * resume, "-p"]

    def shell(self, command):
        return Call("bash", {"command": command})

    def search(self, query):
        return [Call("mcp__onward__search", {"query": query})]


class Qwen(Agent):
    name = "qwen"

    def configure(self, url):
        self.write(".qwen/settings.json", {"privacy": {"usageStatisticsEnabled": False}})
        self.environment = {
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": KEY,
            "OPENAI_MODEL": "scripted",
        }

    def options(self, resume):
        return ["--yolo", *["--continue"] * resume, "-p"]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def search(self, query):
        tool = "mcp__onward__search"
        return [
            Call("tool_search", {"query": f"select:{tool}"}),
            Call("tool_call", {"name": tool, "arguments": {"query": query}}),
        ]


class Kimi(Agent):
    name = "kimi"

    def configure(self, url):
        self.environment = {
            "KIMI_MODEL_NAME": "scripted",
            "KIMI_MODEL_BASE_URL": f"{url}/v1",
            "KIMI_MODEL_API_KEY": KEY,
            "KIMI_MODEL_PROVIDER_TYPE": "openai",
            "KIMI_DISABLE_TELEMETRY": "1",
        }

    def options(self, resume):
        return [*["--continue"] * resume, "-p"]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def search(self, query):
        return [Call("mcp__onward__search", {"query": query})]


EVERY = [Claude, Codex, Gemini, OpenCode1, OpenCode2, Copilot, Pi, Qwen, Kimi]
