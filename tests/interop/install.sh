#!/usr/bin/env bash
# Installs the real servers, the conformance suite and a Node new enough for it into .cache/interop.
# Needs npm, and uv or Python. Does nothing if this file is unchanged since it last ran.
set -euo pipefail

script="$(cd "$(dirname "$0")" && pwd)/install.sh"
target="$(dirname "$script")/../../.cache/interop"
cmp -s "$script" "$target/installed" && exit

mkdir -p "$target"
cd "$target"
echo '*' > .gitignore
echo '{"private": true}' > package.json
npm install --no-audit --no-fund --loglevel=error \
    'node@^24' \
    '@modelcontextprotocol/conformance@0.2.0-alpha.12' \
    '@modelcontextprotocol/server-everything@~2026.8.31' \
    '@modelcontextprotocol/server-filesystem@~2026.8.31'

# They get an environment of their own, with whichever SDK they ask for.
servers=('mcp-server-git~=2026.10.19' 'mcp-server-time~=2026.10.19')
if command -v uv > /dev/null; then
    uv venv --quiet --clear --no-project python
    uv pip install --quiet --python python/bin/python "${servers[@]}"
else
    python3 -m venv --clear python
    python/bin/pip install --quiet "${servers[@]}"
fi

cp "$script" installed
