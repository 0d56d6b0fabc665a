"""The trace's records as spans, under OpenTelemetry's conventions for GenAI and MCP. Each run is one trace."""

from collections.abc import Iterable

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import INVALID_SPAN, Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace import Tracer as SpanMaker

from turnstile.audit.masked_records import masked, masker
from turnstile.base.wire import Json, dumps, prompt_tokens, shorten, well_formed
from turnstile.config.settings import Privacy
from turnstile.core.events import CallDecided, CallFinished, CallStarted, CallWaiting, Event, RunEnded, RunStarted
from turnstile.core.tools.tool import HOST
from turnstile.core.trace import CallRecord, RequestRecord, RunRecord, Tracer
from turnstile.privacy.masking import Masker

ATTRIBUTE_LENGTH = 10_000
CALL_ERRORS = {"failed": "tool_error", "unknown": "outcome_unknown", "not_started": "not_started"}


def send(events: Iterable[tuple[str, Event]], privacy: Privacy) -> None:
    """Blocks until the events end and their spans are flushed."""
    # The provider is not made the global one: the SDKs would add spans of their own to it, unmasked.
    resource = Resource.create({SERVICE_NAME: "turnstile"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    maker, mask = provider.get_tracer("turnstile"), masker(privacy)
    conversations: dict[str, Spans] = {}
    for id, event in events:
        if id not in conversations:
            conversations[id] = Spans(id, maker, mask)
        conversations[id].feed(event)
    for spans in conversations.values():
        spans.end_all()
    provider.shutdown()


class Spans:
    """Those of one conversation."""

    def __init__(self, conversation: str, maker: SpanMaker, mask: Masker) -> None:
        self._conversation = conversation
        self._maker = maker
        self._mask = mask
        self._tracer = Tracer()
        self._run: Span = INVALID_SPAN
        self._calls: dict[str, Span] = {}
        self._waits: dict[str, Span] = {}

    def feed(self, event: Event) -> None:
        match record := self._tracer.feed(event):
            case RunRecord() if isinstance(event, RunStarted):
                self.end_all()
                attributes = {"gen_ai.agent.name": "turnstile", **_operation("invoke_agent", record.model)}
                self._run = self._start("invoke_agent turnstile", record.start, INVALID_SPAN, attributes)
            case RunRecord() if isinstance(event, RunEnded):
                run = masked(record, self._mask)
                _describe(self._run, {"turnstile.status": run.status, "turnstile.cost_usd": run.cost})
                _blame(self._run, run.status if run.status in ("failed", "refused") else None, run.error)
                self._end_waits(event.at)
                self._run.end(_nanoseconds(event.at))
                self._run = INVALID_SPAN
            case RequestRecord():
                self._request(masked(record, self._mask))
            case CallRecord():
                self._call(record, event)

    def end_all(self) -> None:
        """For a run that was cut short, so that its finished spans have their parents."""
        self._run.set_attribute("turnstile.status", "unfinished")
        for span in (*self._waits.values(), *self._calls.values(), self._run):
            span.end()
        self._run = INVALID_SPAN
        self._calls = {}
        self._waits = {}

    def _end_waits(self, at: float) -> None:
        while self._waits:
            self._waits.popitem()[1].end(_nanoseconds(at))

    def _request(self, request: RequestRecord) -> None:
        attributes = {
            **_operation("chat", request.model),
            "gen_ai.response.finish_reasons": [request.stop_reason] if request.stop_reason else None,
            "gen_ai.usage.input_tokens": prompt_tokens(request.usage),
            "gen_ai.usage.output_tokens": request.usage.get("output_tokens"),
            "gen_ai.usage.cache_read.input_tokens": request.usage.get("cache_read_input_tokens"),
            "gen_ai.usage.cache_write.input_tokens": request.usage.get("cache_creation_input_tokens"),
            "anthropic.request.id": request.request_id,
            "turnstile.cost_usd": request.cost,
            "turnstile.retries": request.retries or None,
        }
        span = self._start(f"chat {request.model}", request.start, self._parent(request), attributes, SpanKind.CLIENT)
        _blame(span, None if request.stop_reason else "incomplete_stream", "")
        span.end(_nanoseconds(request.start + request.seconds))

    def _call(self, call: CallRecord, event: Event) -> None:
        id = call.call_id
        if isinstance(event, CallWaiting) and id not in self._waits:
            self._waits[id] = self._start(f"approval {call.tool}", event.at, self._parent(call), self._facts(call))
        if isinstance(event, CallDecided | CallFinished) and (wait := self._waits.pop(id, None)):
            _describe(wait, self._facts(call))
            wait.end(_nanoseconds(event.at))
        if isinstance(event, CallStarted | CallFinished) and id not in self._calls:
            self._calls[id] = self._start_call(call, event.at)
        if isinstance(event, CallFinished):
            span = self._calls.pop(id)
            _describe(span, self._facts(call))
            _blame(span, CALL_ERRORS.get(call.outcome), masked(call, self._mask).error)
            span.end(_nanoseconds(event.at))

    def _start_call(self, call: CallRecord, at: float) -> Span:
        """Only a call that went to a server is an MCP request."""
        attributes = {"gen_ai.operation.name": "execute_tool", **self._facts(call)}
        if call.sent is None or call.server == HOST:
            return self._start(f"execute_tool {call.tool}".strip(), at, self._parent(call), attributes)
        attributes["mcp.method.name"] = "tools/call"
        return self._start(f"tools/call {call.tool}", at, self._parent(call), attributes, SpanKind.CLIENT)

    def _facts(self, call: CallRecord) -> Json:
        call = masked(call, self._mask)
        edited = call.final_arguments != call.arguments
        return {
            "gen_ai.tool.name": call.tool,
            "gen_ai.tool.call.id": call.call_id,
            "gen_ai.tool.call.arguments": dumps(call.final_arguments),
            "turnstile.proposed_arguments": dumps(call.arguments) if edited else None,
            "turnstile.server": call.server,
            "turnstile.verdict": call.verdict,
            "turnstile.decided_by": call.decision and call.decision.by,
            "turnstile.who": call.decision and call.decision.who,
            "turnstile.outcome": call.outcome if call.finished or call.sent else None,
        }

    def _parent(self, record: RequestRecord | CallRecord) -> Span:
        return self._calls.get(record.parent or "", INVALID_SPAN if record.run is None else self._run)

    def _start(self, name: str, at: float, parent: Span, attributes: Json, kind: SpanKind = SpanKind.INTERNAL) -> Span:
        span = self._maker.start_span(well_formed(name), set_span_in_context(parent), kind, start_time=_nanoseconds(at))
        _describe(span, {"gen_ai.conversation.id": self._conversation, **attributes})
        return span


def _operation(name: str, model: str) -> Json:
    return {"gen_ai.operation.name": name, "gen_ai.provider.name": "anthropic", "gen_ai.request.model": model}


def _describe(span: Span, attributes: Json) -> None:
    for name, value in attributes.items():
        if value is not None:
            span.set_attribute(name, well_formed(shorten(value, ATTRIBUTE_LENGTH)) if isinstance(value, str) else value)


def _blame(span: Span, error_type: str | None, description: str) -> None:
    if error_type:
        span.set_attribute("error.type", error_type)
        span.set_status(StatusCode.ERROR, well_formed(description))


def _nanoseconds(at: float) -> int:
    return int(at * 1e9)
