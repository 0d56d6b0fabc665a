#!/usr/bin/env bash
# Installs each host of the race, this checkout too, as its users would. Needs uv, npm, and Python 3.13 and 3.15.
# PYTHON names another Python for Turnstile and the bare loop.
set -euo pipefail
cd "$(dirname "$0")/../.."
peers=${PEERS:-.cache/peers}

python_host() {
    uv venv --quiet --allow-existing --python "$2" "$peers/$1"
    uv pip install --quiet --compile-bytecode --python "$peers/$1" "${@:3}"
}

npm install --silent --prefix "$peers/claude-code" @anthropic-ai/claude-code
python_host fast-agent 3.13 fast-agent-mcp
python_host pydantic-ai 3.11 'pydantic-ai-slim[anthropic,mcp]'
python_host turnstile "${PYTHON:-3.15}" --reinstall-package turnstile-host .
