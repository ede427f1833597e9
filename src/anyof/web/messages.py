"""The API's requests and replies."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool

MOST_BYTES, MOST_LEASED, MOST_PREDICTED = 2**22, 100, 1000

type Number = Annotated[int, Field(ge=0, lt=2**63)]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Next(Request):
    source: str | None = Field(None, description="Your name. With a token, the token says who you are.")
    count: int = Field(2, ge=0, le=MOST_LEASED, description="How many questions to hold afterwards, at least.")


class OnQuestion(Next):
    question: Number


class Answer(OnQuestion):
    reply: StrictBool | str | list[str] | None = Field(description="any: a boolean; find: a name or null; tick: names.")
    added: list[str] = Field([], description="Labels that apply and were not shown.")
    seconds: float | None = Field(None, ge=0, le=86_400, description="The time taken, from which costs are refitted.")


class Correction(Request):
    item: str
    labels: list[str] = Field(min_length=1)
    reply: StrictBool


class Items(Request):
    items: list[dict[str, str | float | None]] = Field(
        min_length=1, max_length=MOST_PREDICTED, description="Each has the features, such as text, or only an id."
    )


class Item(BaseModel):
    id: str
    text: str | None
    image: str | None


class Question(BaseModel):
    id: int
    kind: Literal["any", "find", "tick"]
    labels: list[str]
    node: str | None
    item: Item


class Questions(BaseModel):
    source: str
    questions: list[Question]
    is_finished: bool = Field(description="Whether nothing is left to ask. If not, and there are none, ask again soon.")


class Prediction(BaseModel):
    labels: list[str]
    scores: dict[str, float] = Field(description="The tags' probabilities, and the next likeliest labels'.")
