"""The routes. All work on the project runs on one thread, which SQLite would enforce for writes anyway."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from anyof.data.tables.writing import as_delimited
from anyof.errors import AnyofError, ConflictError, StoreError
from anyof.project import Project, entries
from anyof.project.desk import Desk
from anyof.project.exporting import answers_table
from anyof.project.items import IMAGES
from anyof.project.overview import item_at, overview
from anyof.web import messages
from anyof.web.access import Access, Guard
from anyof.web.background import Predictor

OWNER = "owner"

_STATIC = Path(__file__).parent / "static"

type Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def create_app(project: Project, access: Access, predictor: Predictor) -> FastAPI:
    # The interactive docs would load their scripts from another host.
    app = FastAPI(title="anyof", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=messages.MOST_BYTES)
    app.add_middleware(Guard, access=access)
    app.add_exception_handler(AnyofError, _refused)
    app.add_exception_handler(RequestValidationError, _malformed)
    desk, store, thread = Desk(project), project.store, ThreadPoolExecutor(1)

    async def run[T](work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(thread, work)

    async def annotator(credentials: Credentials) -> str | None:
        """The token's holder, or None for the owner, who may answer under any name."""
        token = credentials.credentials if credentials else ""
        if access.is_owner(token):
            return None
        if (name := await run(lambda: project.holder_of(token))) is None:
            raise HTTPException(401, "This needs your personal link. Ask the project's owner for one.")
        return name

    Holder = Annotated[str | None, Depends(annotator)]

    async def owner(holder: Holder) -> None:
        if holder is not None:
            raise HTTPException(403, "Only the project's owner may see this.")

    for_annotators, for_owner = [Depends(annotator)], [Depends(owner)]

    async def then_next(holder: str | None, body: messages.Next, act: Callable[[str], None]) -> dict[str, Any]:
        def work() -> dict[str, Any]:
            with store.transaction():
                source = entries.source_named(store, holder or body.source or OWNER)
                act(source)
                held = desk.lease(source, body.count)
                questions = [vars(q) | {"id": id_, "item": item_at(store, q.item)} for id_, q in held]
                return {"source": source, "questions": questions, "is_finished": not held and desk.is_finished()}

        return await run(work)

    @app.post("/api/next", response_model=messages.Questions)
    async def next_questions(body: messages.Next, holder: Holder) -> Any:
        """The questions that you hold, topped up to `count`. They are yours for ten minutes from your last call."""
        return await then_next(holder, body, lambda source: None)

    @app.post("/api/answer", response_model=messages.Questions)
    async def answer(body: messages.Answer, holder: Holder) -> Any:
        """Once this returns, the answer is on disk. Sending it again is harmless."""
        return await then_next(
            holder, body, lambda who: desk.answer(who, body.question, body.reply, body.added, body.seconds)
        )

    @app.post("/api/skip", response_model=messages.Questions)
    async def skip(body: messages.OnQuestion, holder: Holder) -> Any:
        """Leave this question's item to the others."""
        return await then_next(holder, body, lambda source: desk.skip(source, body.question))

    @app.post("/api/undo", response_model=messages.Questions)
    async def undo(body: messages.OnQuestion, holder: Holder) -> Any:
        """Take back your answer or skip. The question comes first again."""
        return await then_next(holder, body, lambda source: desk.undo(source, body.question))

    @app.get("/api/project")
    async def about(holder: Holder) -> dict[str, Any]:
        """The labels, their descriptions, and who you are."""
        taxonomy = await run(lambda: project.taxonomy)
        you = {"source": holder, "is_owner": holder is None}
        return {"name": project.folder.name, "labels": taxonomy.labels, "descriptions": taxonomy.descriptions} | you

    @app.get("/api/images/{position}", dependencies=for_annotators)
    async def image(position: messages.Number) -> FileResponse:
        name = await run(lambda: store.value("SELECT image FROM items WHERE position = ?", position))
        path = project.folder / IMAGES / Path(name or "").name
        if not path.is_file() or path.is_symlink():
            raise HTTPException(404, "This item has no image.")
        return FileResponse(path)

    @app.post("/api/predict", dependencies=for_annotators)
    async def predict(body: messages.Items) -> list[messages.Prediction]:
        """Tags from the latest refit."""
        return await predictor.predict(body.items)

    @app.post("/api/correct", dependencies=for_owner)
    async def correct(body: messages.Correction) -> None:
        """A trusted answer on whether any of these labels applies."""
        await run(lambda: desk.correct(body.item, body.labels, body.reply))

    def on_its_own[T](read: Callable[[Project], T]) -> T:
        """Long reads take a connection of their own, so that answers do not wait for them."""
        with Project(project.folder) as reader:
            return read(reader)

    @app.get("/api/dashboard", dependencies=for_owner)
    def dashboard() -> dict[str, Any]:
        return on_its_own(overview)

    @app.get("/api/export", dependencies=for_owner)
    def export() -> Response:
        """All the answers, as `anyof export` writes them."""
        headers = {"content-disposition": 'attachment; filename="answers.csv"'}
        return Response(as_delimited(on_its_own(answers_table)), media_type="text/csv", headers=headers)

    @app.get("/dashboard", include_in_schema=False)
    def dashboard_page() -> FileResponse:
        return FileResponse(_STATIC / "dashboard.html")

    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    return app


def _refused(_: Request, error: Exception) -> Response:
    status = 503 if isinstance(error, StoreError) else 409 if isinstance(error, ConflictError) else 422
    return JSONResponse({"detail": str(error).encode(errors="replace").decode()}, status)


def _malformed(request: Request, error: Exception) -> Response:
    """One sentence, like every other refusal, and without the input, which JSON may be unable to hold."""
    first = error.errors()[0] if isinstance(error, RequestValidationError) else {}
    return _refused(request, ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}. See /api/openapi.json."))
