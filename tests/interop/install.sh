#!/usr/bin/env bash
# Installs the real servers, the sandbox runtime and the conformance suite into .cache/interop.
# Needs Node.js 26, and uv or Python. On Debian and Ubuntu it also installs the system packages that the sandbox needs.
set -euo pipefail

if command -v apt-get > /dev/null && ! { command -v bwrap && command -v socat && command -v rg; } > /dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update --quiet
    $as_root apt-get install --quiet --yes bubblewrap socat ripgrep
fi

# The rest is skipped if this file is unchanged since it last ran.
script="$(cd "$(dirname "$0")" && pwd)/install.sh"
target="$(dirname "$script")/../../.cache/interop"
cmp -s "$script" "$target/installed" && exit

mkdir -p "$target"
cd "$target"
echo '*' > .gitignore
echo '{"private": true, "engines": {"node": ">=26"}}' > package.json
npm install --engine-strict --no-audit --no-fund --loglevel=error \
    '@anthropic-ai/sandbox-runtime@0.0.84' \
    '@modelcontextprotocol/conformance@0.2.0-alpha.12' \
    '@modelcontextprotocol/server-everything@~2026.8.31' \
    '@modelcontextprotocol/server-filesystem@~2026.8.31'

# They get an environment of their own, with whichever SDK they ask for.
# Later releases of GitPython need a newer Git than Debian 12 has.
servers=('mcp-server-git~=2026.10.19' 'gitpython<3.3' 'mcp-server-time~=2026.10.19')
if command -v uv > /dev/null; then
    uv venv --quiet --clear --no-project python
    uv pip install --quiet --python python/bin/python "${servers[@]}"
else
    python3 -m venv --clear python
    python/bin/pip install --quiet "${servers[@]}"
fi

cp "$script" installed
