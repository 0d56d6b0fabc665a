#!/usr/bin/env bash
# Installs each host of the race, this checkout too, as its users would. Needs uv, Node.js 26 and Python 3.15.
# PYTHON names another Python for Turnstile and the bare loop.
set -euo pipefail
cd "$(dirname "$0")/../.."
peers=${PEERS:-.cache/peers}

python_host() {
    uv venv --quiet --allow-existing --python "$2" "$peers/$1"
    uv pip install --quiet --compile-bytecode --python "$peers/$1" "${@:3}"
}

npm install --silent --prefix "$peers/claude-code" @anthropic-ai/claude-code
python_host fast-agent 3.15 fast-agent-mcp
python_host pydantic-ai 3.15 'pydantic-ai-slim[anthropic,mcp]'
python_host turnstile "${PYTHON:-3.15}" --reinstall-package turnstile-host .
