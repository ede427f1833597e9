"""The app: its guards, routes and pages, and how it words a refusal."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from anyof.errors import AnyofError, ConflictError, StoreError
from anyof.project import Project
from anyof.web import messages, routes
from anyof.web.access import Access, Guard
from anyof.web.background import Predictor
from anyof.web.service import Service

_STATIC = Path(__file__).parent / "static"


def create_app(project: Project, access: Access, predictor: Predictor) -> FastAPI:
    # The interactive docs would load their scripts from another host.
    app = FastAPI(title="anyof", docs_url=None, redoc_url=None, openapi_url="/api/openapi.json")
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=messages.MOST_BYTES)
    app.add_middleware(Guard, access=access)
    app.add_exception_handler(AnyofError, _refused)
    app.add_exception_handler(RequestValidationError, _malformed)
    app.state.service = Service(project, access, predictor)
    app.include_router(routes.for_annotators)
    app.include_router(routes.for_owner)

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
