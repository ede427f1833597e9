"""File formats, and features from numbers, categories, texts and images."""

from anyof.data.answer_writing import write_answers
from anyof.data.dataset import Dataset
from anyof.data.label_lists import read_labels, read_taxonomy
from anyof.data.loading import read_dataset
from anyof.data.openml import load_openml

__all__ = ["Dataset", "load_openml", "read_dataset", "read_labels", "read_taxonomy", "write_answers"]
