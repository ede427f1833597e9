"""What the routes share: the project, the one thread that works on it, and who is calling."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from anyof.project import Project, entries
from anyof.project.desk import Desk
from anyof.project.overview import item_at
from anyof.web import messages
from anyof.web.access import Access
from anyof.web.background import Predictor

OWNER = "owner"


class Service:
    """Work on the project runs on one thread, which SQLite would enforce for writes anyway."""

    def __init__(self, project: Project, access: Access, predictor: Predictor) -> None:
        self.project, self.access, self.predictor = project, access, predictor
        self.desk, self._thread = Desk(project), ThreadPoolExecutor(1)

    async def run[T](self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    async def then_next(self, holder: str | None, body: messages.Next, act: Callable[[str], None]) -> dict[str, Any]:
        """Act as the caller's source, and lease it the next questions, in one transaction."""
        store = self.project.store

        def work() -> dict[str, Any]:
            with store.transaction():
                source = entries.source_named(store, holder or body.source or OWNER)
                act(source)
                held = self.desk.lease(source, body.count)
                questions = [vars(q) | {"id": id_, "item": item_at(store, q.item)} for id_, q in held]
                return {"source": source, "questions": questions, "is_finished": not held and self.desk.is_finished()}

        return await self.run(work)

    def on_its_own[T](self, read: Callable[[Project], T]) -> T:
        """Long reads take a connection of their own, so that answers do not wait for them."""
        with Project(self.project.folder) as reader:
            return read(reader)


async def _service_of(request: Request) -> Service:
    return request.app.state.service


type Served = Annotated[Service, Depends(_service_of)]
type Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


async def annotator(service: Served, credentials: Credentials) -> str | None:
    """The token's holder, or None for the owner, who may answer under any name."""
    token = credentials.credentials if credentials else ""
    if service.access.is_owner(token):
        return None
    if (name := await service.run(lambda: service.project.holder_of(token))) is None:
        raise HTTPException(401, "This needs your personal link. Ask the project's owner for one.")
    return name


type Holder = Annotated[str | None, Depends(annotator)]


async def owner(holder: Holder) -> None:
    if holder is not None:
        raise HTTPException(403, "Only the project's owner may see this.")
