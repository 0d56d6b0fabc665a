"""What a server may ask of the person: a form, a visit to an address, and the folders to work in."""

from pathlib import Path

import anyio
import mcp_types as types
from mcp.client.session import ClientRequestContext

from turnstile.base.clock import WorkClock
from turnstile.base.web_address import is_web_address
from turnstile.core.ports import Elicit, Question, Response


class Questions:
    """Puts one connection's questions to the person. The clock stands still while they think."""

    def __init__(self, server: str, elicit: Elicit, roots: list[Path], clock: WorkClock) -> None:
        self._server, self._elicit = server, elicit
        self._open: set[anyio.CancelScope] = set()
        self.roots, self.clock = roots, clock

    async def answer(self, context: ClientRequestContext, params: types.ElicitRequestParams) -> types.ElicitResult:
        if isinstance(params, types.ElicitRequestURLParams):
            return types.ElicitResult(action=(await self.visit(params)).action)
        response = await self._ask(Question(self._server, params.message, schema=params.requested_schema))
        content = response.content if response.action == "accept" else None
        return types.ElicitResult(action=response.action, content=content)

    async def visit(self, params: types.ElicitRequestURLParams) -> Response:
        if not is_web_address(params.url):
            return Response("decline")
        return await self._ask(Question(self._server, params.message, url=params.url))

    async def list_roots(self, context: ClientRequestContext) -> types.ListRootsResult:
        roots = [{"uri": root.resolve().as_uri(), "name": root.name} for root in self.roots]
        return types.ListRootsResult.model_validate({"roots": roots})

    def withdraw(self) -> None:
        for scope in self._open:
            scope.cancel()

    async def _ask(self, question: Question) -> Response:
        with anyio.CancelScope() as scope, self.clock.paused():
            self._open.add(scope)
            try:
                return await self._elicit(question)
            finally:
                self._open.remove(scope)
        return Response("cancel")
