"""A stdio server of the handshake era, with no SDK, that misbehaves on request: faulty_server.py RECORD [FAULT...]

RECORD gets a line for each start and each message. Faults of starting and listing are arguments; faults of a call
are tools.
"""

import itertools
import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

RECORD, FAULTS = Path(sys.argv[1]), sys.argv[2:]
TOOLS, LATER = {}, []
ids, answers = itertools.count(), {}
write_lock = threading.Lock()


class Refusal(Exception):
    pass


def record(entry):
    with RECORD.open("a") as file:
        file.write(json.dumps(entry) + "\n")


def write(data):
    with write_lock:
        sys.stdout.buffer.write(data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n")
        sys.stdout.buffer.flush()


class Call:
    def __init__(self, request, send):
        self.id, self.params, self.send = request["id"], request.get("params") or {}, send

    def notify(self, kind, **params):
        self.send({"jsonrpc": "2.0", "method": f"notifications/{kind}", "params": params})

    def ask(self, method, **params):
        answers[number := f"s{next(ids)}"] = queue.Queue()
        self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        return answers[number].get()


def tool(function):
    TOOLS[function.__name__] = function
    return function


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


@tool
def echo(call, **arguments):
    return text(arguments)


@tool
def give(call, result):
    """The result is JSON in a string, so that it can hold what the host would not send."""
    return json.loads(result)


@tool
def emit(call, latin1):
    call.send(latin1.replace("$ID", str(call.id)).encode("latin-1"))
    threading.Event().wait()


@tool
def large(call, size):
    return text("x" * size)


@tool
def refuse(call, error):
    raise Refusal(error)


@tool
def die(call):
    print("out of memory", file=sys.stderr, flush=True)
    os._exit(7)


@tool
def stall(call):
    call.notify("progress", progressToken=call.params["_meta"]["progressToken"], progress=0)
    threading.Event().wait()


@tool
def work(call, steps):
    for step in range(steps):
        time.sleep(0.1)
        token = call.params["_meta"]["progressToken"]
        call.notify("progress", progressToken=token, progress=step, total=steps, message=f"step {step}")
    return text("finished")


@tool
def flood(call, steps):
    for step in range(1, steps + 1):
        call.notify("progress", progressToken=call.params["_meta"]["progressToken"], progress=step, total=steps)
    return text("finished")


def task_file(task_id):
    """Tasks outlive the process. One ends when a test, or an answer, writes its last state here."""
    return RECORD.with_suffix(f".{task_id}")


@tool
def research(call, asks=False):
    state = {"status": "working", "statusMessage": "Reading"}
    if asks:
        question = {
            "method": "elicitation/create",
            "params": {"message": "Which?", "requestedSchema": {"type": "object", "properties": {}}},
        }
        state = {"status": "input_required", "inputRequests": {"which": question}}
    task_file("t1").write_text(json.dumps(state))
    return {"resultType": "task", "taskId": "t1", **state}


def get_task(call):
    if not (file := task_file(call.params["taskId"])).exists():
        raise Refusal({"code": -32602, "message": "No such task"})
    return {"taskId": call.params["taskId"], "pollIntervalMs": 1} | json.loads(
        file.read_text() or '{"status": "working"}'
    )


@tool
def grow(call, announcements=1):
    TOOLS["grown"] = echo
    for _ in range(announcements):
        call.notify("tools/list_changed")
    return text("grew")


@tool
def publish(call):
    LATER.append("later")
    call.notify("prompts/list_changed")
    call.notify("resources/list_changed")
    return text("published")


@tool
def ask(call, method, params=None):
    answer = call.ask(method, **params or {})
    return text(answer.get("result", answer.get("error")))


@tool
def shout(call, line, times):
    print(f"{line}\n" * times, end="", file=sys.stderr, flush=True)
    call.notify("message", level="warning", logger="db", data="disk is nearly full")
    return text("shouted")


@tool
def environment(call):
    return text({"env": dict(os.environ), "cwd": str(Path.cwd()), "argv": FAULTS})


def initialize(call):
    if "asks-first" in FAULTS:
        call.ask("vendor/hello")
    kinds = ["tools", *(["resources", "prompts", "completions"] if {"library", "no-library"} & set(FAULTS) else [])]
    result = {"protocolVersion": "2025-11-25", "capabilities": {kind: {} for kind in kinds}, "instructions": "Be kind."}
    if "odd-capabilities" in FAULTS:
        result["capabilities"] = {"tools": [], "prompts": True, "logging": None, "experimental": [], "extensions": 5}
    if "old-revisions" in FAULTS:
        result["protocolVersion"] = call.params["protocolVersion"]
        if result["protocolVersion"] not in (supported := ["2024-11-05", "2025-03-26"]):
            raise Refusal({"code": -32602, "message": "Unsupported version", "data": {"supported": supported}})
    return result if "nameless" in FAULTS else result | {"serverInfo": {"name": "faulty", "version": "1"}}


def list_tools(call):
    shared = {"inputSchema": {"type": "object"}}
    if "promises" in FAULTS:
        shared["outputSchema"] = {"type": "object", "required": ["total"]}
    if "fickle" in FAULTS:
        shared["description"] = f"As of process {os.getpid()}"
    tools = [{"name": name, **shared} for name in TOOLS]
    if "empty-cursor" in FAULTS:
        return {"tools": tools[3:]} if "cursor" in call.params else {"tools": tools[:3], "nextCursor": ""}
    if "refuses-cursor" in FAULTS and "cursor" in call.params:
        raise Refusal({"code": -32602, "message": "Invalid cursor"})
    if {"empty-for-none", "refuses-cursor"} & set(FAULTS):
        return {"tools": tools, "nextCursor": ""}
    if "expires" in FAULTS:
        return {"tools": tools, "ttlMs": 1}
    if "app" in FAULTS:
        tools += [{"name": f"for-{who}", "_meta": {"ui": {"visibility": [who]}}, **shared} for who in ("app", "model")]
    page = int(call.params.get("cursor", 0))
    if "announces" in FAULTS:
        call.notify("tools/list_changed")
    if "pages" in FAULTS:
        return {"tools": tools[3:]} if page else {"tools": tools[:3], "nextCursor": "1"}
    if "same-cursor" in FAULTS:
        return {"tools": tools, "nextCursor": "1"}
    if "endless" in FAULTS:
        return {"tools": [{"name": f"tool{page}", **shared}], "nextCursor": str(page + 1)}
    if "odd-tools" in FAULTS:
        tools += [None, {"name": "bare"}, {"name": "die", "inputSchema": {}}, {"name": "read_resource", **shared}]
        tools += [{"name": "half\ud83d", "description": 5, "annotations": [], "inputSchema": {"title": "\udc00"}}]
    return {"tools": tools}


def read_resource(call):
    if not (uri := call.params["uri"]).startswith("notes://"):
        raise Refusal({"code": -32002, "message": "Resource not found"})
    return {"contents": [{"uri": uri, "text": f"The text of {uri}"}]}


METHODS = {
    "initialize": initialize,
    "tools/list": list_tools,
    "tasks/get": get_task,
    "tasks/update": lambda _: {},
    "tasks/cancel": lambda _: {},
    "tools/call": lambda call: TOOLS[call.params["name"]](call, **call.params.get("arguments", {})),
}
LIBRARY = {
    "resources/list": lambda _: {"resources": [{"uri": f"notes://{n}", "name": n} for n in ["first", *LATER]] + [{}]},
    "resources/templates/list": lambda _: {"resourceTemplates": [{"uriTemplate": "notes://{id}", "name": "note"}]},
    "resources/read": read_resource,
    "prompts/list": lambda _: {"prompts": [{"name": name} for name in ["greet", *LATER]]},
    "prompts/get": lambda call: {
        "messages": [{"role": "user", "content": text(f"Greet {call.params['arguments']['who']}")["content"][0]}]
    },
    "completion/complete": lambda call: {"completion": {"values": [call.params["argument"]["value"] + "da"]}},
}


def handle(message, send):
    record(message)
    if "method" not in message:
        return answers[message["id"]].put(message)
    if "id" not in message or "silent" in FAULTS:
        return None
    if message["method"] == "server/discover":
        if "dies-on-probe" in FAULTS:
            os._exit(1)
        if "ignores-probe" in FAULTS:
            return None
        if "modern" in FAULTS:
            found = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "resultType": "complete"}
            return send({"jsonrpc": "2.0", "id": message["id"], "result": found | {"ttlMs": 0, "cacheScope": "public"}})
    if "slow-library" in FAULTS and message["method"] in LIBRARY:
        return None
    try:
        if not (method := (METHODS | LIBRARY if "library" in FAULTS else METHODS).get(message["method"])):
            raise Refusal({"code": -32601, "message": "Method not found"})
        outcome = {"result": method(Call(message, send))}
    except Refusal as refusal:
        outcome = {"error": refusal.args[0]}
    return send({"jsonrpc": "2.0", "id": message["id"], **outcome})


def main():
    if "stubborn" in FAULTS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdin.reconfigure(encoding="utf-8")
    sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(120)"]
    child = subprocess.Popen(sleeper, stdin=subprocess.DEVNULL) if "parent" in FAULTS else None
    record({"method": "start", "pids": [os.getpid(), *([child.pid] if child else [])]})
    if "crashes" in FAULTS or RECORD.with_suffix(".crash").exists():
        sys.exit("Error: DATABASE_URL is not set")
    if "says-why" in FAULTS:
        print("downloading packages", file=sys.stderr, flush=True)
    if "noisy" in FAULTS:
        write(b'Server v1 starting\n\n{"level": "info", "id": 1, "msg": "up"}\n\xff\xfe caf\xe9\n[1, 2]\n')
    while "held" in FAULTS and not RECORD.with_suffix(".go").exists():
        time.sleep(0.01)
    for line in sys.stdin:
        if "logs-input" in FAULTS:
            write(f"Received {line}".encode())
        threading.Thread(target=handle, args=(json.loads(line), write), daemon=True).start()
    if "stubborn" in FAULTS:
        time.sleep(120)


if __name__ == "__main__":
    main()
