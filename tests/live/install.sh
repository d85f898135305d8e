#!/bin/sh
# Install the agents that the suite is known to pass with, into the folder given.
set -eu
mkdir -p "$1/home"
cd "$1"

# Install scripts may start an agent, so npm keeps its own settings but gets a scratch home.
npm_config_userconfig=$(npm config get userconfig)
npm_config_cache=$(npm config get cache)
export npm_config_userconfig npm_config_cache HOME="$PWD/home"
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME CLAUDE_CONFIG_DIR CODEX_HOME

install() {
    npm install --no-audit --no-fund --no-package-lock --save-exact --loglevel=error --prefix "$@"
}

install main \
    node@22.23.3 \
    @anthropic-ai/claude-code@2.1.358 \
    @openai/codex@0.177.3 \
    @google/gemini-cli@0.72.0 \
    @github/copilot@1.0.102 \
    @earendil-works/pi-coding-agent@1.10.0 \
    @qwen-code/qwen-code@0.24.4 \
    @moonshot-ai/kimi-code@2.1.0 \
    opencode-ai@1.19.5
# Both versions of OpenCode name their command `opencode`.
install opencode2 @opencode/cli@2.2.5
# The package with Kilo's program declares no command.
if [ "$(uname -m)" = x86_64 ]; then
    install kilo @kilocode/cli-linux-x64@7.7.9
    mkdir -p kilo/node_modules/.bin
    ln -sf ../@kilocode/cli-linux-x64/bin/kilo kilo/node_modules/.bin/kilo
fi
# Crush's npm package only downloads a release, so it comes from conda-forge, if that can be had.
if command -v micromamba >/dev/null; then
    micromamba create -qy -p "$PWD/crush" -c conda-forge crush=0.46.1
    mkdir -p crush/node_modules/.bin
    ln -sf ../../bin/crush crush/node_modules/.bin/crush
fi
