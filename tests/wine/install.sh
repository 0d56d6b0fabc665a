#!/usr/bin/env bash
# Installs Python for Windows, with Turnstile's dependencies, into .cache/wine.
# Needs micromamba, uv, Wine and MinGW. On Debian: apt-get install wine wine64 gcc-mingw-w64-x86-64-win32
set -euo pipefail
cd "$(dirname "$0")/../.."
python=.cache/wine/python

if [ ! -e "$python/bcryptprimitives.dll" ]; then
    micromamba create --yes --quiet --prefix "$PWD/$python" --platform win-64 --channel conda-forge python=3.14
    echo '*' > .cache/wine/.gitignore

    # Python does without this module, which crashes Wine 8.
    rm "$python/DLLs/_wmi.pyd"

    # Wine 8 lacks this function, and shutil does without it.
    echo 'import _winapi; del _winapi.CopyFile2' > "$python/Lib/site-packages/sitecustomize.py"

    # Wine 8 lacks the library from which extensions written in Rust take random bytes.
    x86_64-w64-mingw32-gcc -shared -o "$python/bcryptprimitives.dll" -x c - -ladvapi32 <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return RtlGenRandom(data, size); }
C
fi

uv pip install --quiet --target "$python/Lib/site-packages" --python-platform x86_64-pc-windows-msvc \
    --python-version 3.14 --no-compile-bytecode --requirements pyproject.toml --extra test pip
