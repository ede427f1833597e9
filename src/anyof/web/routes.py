"""The JSON API. Each route's docstring is its description in /api/openapi.json."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import FileResponse, Response

from anyof.data.tables.writing import as_delimited
from anyof.project.exporting import answers_table
from anyof.project.items import IMAGES
from anyof.project.overview import overview
from anyof.web import messages
from anyof.web.service import Holder, Served, annotator, owner

for_annotators = APIRouter(prefix="/api", dependencies=[Depends(annotator)])
for_owner = APIRouter(prefix="/api", dependencies=[Depends(owner)])


@for_annotators.post("/next", response_model=messages.Questions)
async def next_questions(body: messages.Next, holder: Holder, service: Served) -> Any:
    """The questions that you hold, topped up to `count`. They are yours for ten minutes from your last call."""
    return await service.then_next(holder, body, lambda source: None)


@for_annotators.post("/answer", response_model=messages.Questions)
async def answer(body: messages.Answer, holder: Holder, service: Served) -> Any:
    """Once this returns, the answer is on disk. Sending it again is harmless."""
    return await service.then_next(
        holder, body, lambda source: service.desk.answer(source, body.question, body.reply, body.added, body.seconds)
    )


@for_annotators.post("/skip", response_model=messages.Questions)
async def skip(body: messages.OnQuestion, holder: Holder, service: Served) -> Any:
    """Leave this question's item to the others."""
    return await service.then_next(holder, body, lambda source: service.desk.skip(source, body.question))


@for_annotators.post("/undo", response_model=messages.Questions)
async def undo(body: messages.OnQuestion, holder: Holder, service: Served) -> Any:
    """Take back your answer or skip. The question comes first again."""
    return await service.then_next(holder, body, lambda source: service.desk.undo(source, body.question))


@for_annotators.get("/project")
async def about(holder: Holder, service: Served) -> dict[str, Any]:
    """The labels, their descriptions, and who you are."""
    project = service.project
    taxonomy = await service.run(lambda: project.taxonomy)
    you = {"source": holder, "is_owner": holder is None}
    return {"name": project.folder.name, "labels": taxonomy.labels, "descriptions": taxonomy.descriptions} | you


@for_annotators.get("/images/{position}")
async def image(position: messages.Number, service: Served) -> FileResponse:
    project = service.project
    name = await service.run(lambda: project.store.value("SELECT image FROM items WHERE position = ?", position))
    path = project.folder / IMAGES / Path(name or "").name
    if not path.is_file() or path.is_symlink():
        raise HTTPException(404, "This item has no image.")
    return FileResponse(path)


@for_annotators.post("/predict")
async def predict(body: messages.Items, service: Served) -> list[messages.Prediction]:
    """Tags from the latest refit."""
    return await service.predictor.predict(body.items)


@for_owner.post("/correct")
async def correct(body: messages.Correction, service: Served) -> None:
    """A trusted answer on whether any of these labels applies."""
    await service.run(lambda: service.desk.correct(body.item, body.labels, body.reply))


@for_owner.get("/dashboard")
def dashboard(service: Served) -> dict[str, Any]:
    return service.on_its_own(overview)


@for_owner.get("/export")
def export(service: Served) -> Response:
    """All the answers, as `anyof export` writes them."""
    headers = {"content-disposition": 'attachment; filename="answers.csv"'}
    return Response(as_delimited(service.on_its_own(answers_table)), media_type="text/csv", headers=headers)
