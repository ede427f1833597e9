"""The arguments and options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Model(StrEnum):
    auto = "auto"
    linear = "linear"
    kernel = "kernel"
    mlp = "mlp"
    gsmll = "gsmll"
    pmlc = "pmlc"


class Kernel(StrEnum):
    rbf = "rbf"
    linear = "linear"


class Form(StrEnum):
    dense = "dense"
    sparse = "sparse"


class Loss(StrEnum):
    squared = "squared"
    logistic = "logistic"
    sigmoid = "sigmoid"
    squared_linear = "squared_linear"


class Optimizer(StrEnum):
    sgd = "sgd"
    adam = "adam"
    lbfgs = "lbfgs"


class Empty(StrEnum):
    none = "none"
    unanswered = "unanswered"


Items = Annotated[Path, Argument(help="A table with id and text, image or features; a project; .npy, ARFF or LIBSVM.")]
Saved = Annotated[Path, Argument(help="A file that `anyof fit` wrote.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
EmptyCells = Annotated[Empty | None, Option(help="What an empty labels cell means.", case_sensitive=False)]
Split = Annotated[str | None, Option(metavar="NAME", help="Use the rows whose split column says NAME, or 'all'.")]
Threshold = Annotated[float | None, Option(min=0, max=1, help="Tag at or above this probability.  [default: tuned]")]
Device = Annotated[str, Option(help="auto, cpu or cuda.")]
Labels = Annotated[Path | None, Option(help="One label on each line, a table with parents, or Mulan's XML.")]
Features = Annotated[str, Option(help="auto, raw, or a pretrained encoder's name.")]
StepSize = Annotated[float | None, Option(help="GS-MLL's step size.  [default: tuned]")]
WeightDecay = Annotated[float | None, Option(help="GS-MLL's L2 penalty.  [default: tuned]")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
AnswerFiles = Annotated[list[Path] | None, Argument(help="Tables of questions, tags or a matrix.")]
Errors = Annotated[
    list[str] | None,
    Option(metavar="SOURCE=HOW", help="How a source errs: trusted, misses, extras, both, or miss:0.5,false_alarm:0."),
]
Columns = Annotated[list[str] | None, Option(metavar="NAME", help="A column to use as a feature; repeat it.")]
Costs = Annotated[str, Option(help="glance, read, or the seconds for an item, a question and a label: 1,0.5,0.3.")]
Scores = Annotated[bool, Option("--scores", help="Add a column of probabilities for each label.")]
Precision = Annotated[float | None, Option(min=0, max=1, help="Set the threshold so that this share of tags is right.")]
Recall = Annotated[float | None, Option(min=0, max=1, help="Set the threshold so that this share of labels is found.")]
Folder = Annotated[Path, Argument(help="The project's folder.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes a free one.")]
Source = Annotated[str | None, Option(metavar="NAME", help="Who answers.  [default: the file's name]")]
