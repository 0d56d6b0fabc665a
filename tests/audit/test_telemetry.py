import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tests.fakes.api import call
from tests.fakes.world import ask
from tests.store.samples import exchange, paid, untagged
from turnstile.audit import telemetry
from turnstile.config.settings import Privacy
from turnstile.core.ports import Answer

PRIVACY = Privacy(True, (), ())


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.posts.append((self.path, self.headers, ExportTraceServiceRequest.FromString(body)))
        self.server.answering.wait()
        self.send_response(200)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def collector(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.posts, server.answering = [], threading.Event()
        server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(telemetry, "FLUSH_SECONDS", 60)
        yield server
        server.answering.set()
        server.shutdown()


def spans(collector):
    batches = [batch for _, _, request in collector.posts for batch in request.resource_spans]
    return [span for batch in batches for scope in batch.scope_spans for span in scope.spans]


def attributes(holder):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in holder.attributes}


async def send(events):
    sender = telemetry.Telemetry(PRIVACY)
    for event in events:
        sender.observe("abc", event)
    await sender.close()


async def test_a_run_goes_out_as_masked_spans_under_the_conventions(collector, start, api, bank, person, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=loans")
    api.will([call("bank__pay", amount=5, to="ada@x.example"), call("bank__pay", amount=6)], "Paid.")
    person.answers = [Answer(True), Answer(False, "Ask ada@x.example")]
    host = await start()
    await ask(host, "Pay ada@x.example")
    await start()

    path, headers, request = collector.posts[0]
    assert (path, headers["x-team"]) == ("/v1/traces", "loans")
    assert attributes(request.resource_spans[0].resource)["service.name"] == "turnstile"
    assert "ada@" not in str(collector.posts)
    named = {span.name: span for span in spans(collector)}
    run = named.pop("invoke_agent turnstile")
    assert set(named) == {"chat claude-opus-5-5", "approval pay", "tools/call pay", "execute_tool pay"}
    for span in named.values():
        assert (span.trace_id, span.parent_span_id) == (run.trace_id, run.span_id)
        assert run.start_time_unix_nano <= span.start_time_unix_nano <= span.end_time_unix_nano
        assert attributes(span)["gen_ai.conversation.id"] == host.session.id
    chat, sent = attributes(named["chat claude-opus-5-5"]), attributes(named["tools/call pay"])
    assert (chat["gen_ai.operation.name"], chat["gen_ai.provider.name"]) == ("chat", "anthropic")
    assert min(chat["gen_ai.usage.input_tokens"], chat["gen_ai.usage.output_tokens"], chat["turnstile.cost_usd"]) > 0
    assert chat["anthropic.request.id"].startswith("req_")
    assert (named["tools/call pay"].kind, sent["mcp.method.name"]) == (Span.SPAN_KIND_CLIENT, "tools/call")
    assert untagged(sent["gen_ai.tool.call.arguments"]) == '{"amount":5,"to":"[email]"}'
    assert sent["turnstile.outcome"] == "done"
    assert attributes(named["execute_tool pay"])["turnstile.verdict"] == "denied"


async def test_a_subagents_spans_lie_under_its_call_and_a_failed_call_is_an_error(collector, start, api, home):
    home.add_server(results={"lookup": {"isError": True, "content": [{"type": "text", "text": "No such key"}]}})
    api.will([call("delegate", task="Look")], [call("bank__lookup", key=1)], "Nothing.", "Nothing found.")
    await ask(await start())
    await start()
    named = {span.name: span for span in spans(collector)}
    lookup = named["tools/call lookup"]
    assert lookup.parent_span_id == named["execute_tool delegate"].span_id
    assert (lookup.status.code, attributes(lookup)["error.type"]) == (Status.STATUS_CODE_ERROR, "tool_error")


async def test_a_run_that_is_cut_short_still_sends_its_open_spans(collector):
    await send(exchange(between=paid("c"))[:6])
    found = {span.name: attributes(span) for span in spans(collector)}
    assert found["invoke_agent turnstile"]["turnstile.status"] == "unfinished"
    assert found["tools/call pay"]["turnstile.outcome"] == "unknown"


async def test_a_silent_collector_does_not_hold_up_the_exit(collector, monkeypatch):
    collector.answering.clear()
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "3600")
    monkeypatch.setattr(telemetry, "FLUSH_SECONDS", 0.5)
    await send(exchange())
    assert not collector.answering.is_set()


@pytest.mark.parametrize(("name", "value"), [("OTEL_SDK_DISABLED", "TRUE"), ("OTEL_TRACES_EXPORTER", "none")])
async def test_the_standard_switches_turn_it_off(collector, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    await send(exchange())
    assert collector.posts == []


def test_a_missing_extra_or_another_protocol_is_told_once(collector, monkeypatch, cli, api):
    api.will("Done", "Done")
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk", None)
    [missing] = cli("-p", "Go").err.splitlines()
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    [protocol] = cli("-p", "Go").err.splitlines()
    assert "otel extra" in missing
    assert "http/protobuf" in protocol
    assert collector.posts == []


def test_nothing_is_loaded_by_default():
    script = """
import asyncio, sys
from turnstile.core.events import RunStarted
from turnstile.audit.telemetry import Telemetry
telemetry = Telemetry(None)
telemetry.observe("abc", RunStarted("model", "high", {}))
asyncio.run(telemetry.close())
print([name for name in sys.modules if "opentelemetry" in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
