"""Which of our variables a local server gets. All others may hold secrets, and are passed on only by name."""

import os
import re
from collections.abc import Sequence

from turnstile.privacy.entry_secrets import literal_secrets

SYSTEM = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TMPDIR", "TZ"),
    *("APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "OS", "PATHEXT", "PROCESSOR_ARCHITECTURE"),
    *("PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432", "SYSTEMDRIVE", "SYSTEMROOT"),
    *("TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR"),
)
DESKTOP = (
    *("DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "BROWSER", "WSL_INTEROP"),
    *("XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS", "XDG_STATE_HOME"),
)
TOOLCHAINS = (
    *("ASDF_DATA_DIR", "DOTNET_ROOT", "JAVA_HOME", "MISE_DATA_DIR", "NVM_DIR", "PYENV_ROOT", "VOLTA_HOME"),
    *("PLAYWRIGHT_BROWSERS_PATH", "UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR"),
)
CERTIFICATES = ("CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE")
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy")
REGISTRIES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL", "NPM_CONFIG_REGISTRY", "npm_config_registry")
DAEMONS = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "CONTAINER_HOST", "CONTAINER_CONNECTION", "KUBECONFIG")
"""These decide where a call takes effect, so they count as part of a server's set-up."""
INHERITED = (
    *(*SYSTEM, *DESKTOP, *TOOLCHAINS, *CERTIFICATES, *PROXIES, *REGISTRIES, *DAEMONS),
    *("DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS"),
)

# A word of its own, as in `docker run -e NAME`, or a reference for a shell.
NAMED_VARIABLE = re.compile(r"^(?:-e|--[\w-]*env[\w-]*=)?([A-Z][A-Z0-9_]+)$|\$(\w+)|%(\w+)%|(?:-e|--env) +(\w+)(?!\S)")
LOGIN_IN_ADDRESS = re.compile(r"^(?:https?|socks\w*)://[^/]*@|^[^/]*:[^/]*@")


def ours(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def inherited(*extra: str) -> dict[str, str]:
    present = ours(*INHERITED, *extra)
    return {name: value for name, value in present.items() if name in SYSTEM or not _holds_secret(value)}


def warning(words: Sequence[str], env: dict[str, str]) -> str:
    """About the variables that a command names and that we have, but that it does not get. Empty if there are none."""
    named = {match[match.lastindex or 0] for word in words for match in NAMED_VARIABLE.finditer(word)}
    withheld = sorted((named & os.environ.keys()) - env.keys() - {"PWD"})
    if not withheld:
        return ""
    entries = ", ".join(f'{name} = "${{{name}}}"' for name in withheld)
    return f"Its command names {', '.join(withheld)}, which it does not get unless you add `env = {{ {entries} }}`."


def _holds_secret(value: str) -> bool:
    return bool(LOGIN_IN_ADDRESS.match(value) or literal_secrets({"value": value}))
