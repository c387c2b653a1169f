"""accrete turns a table and a time budget into one model. docs/python.md is the manual."""

from accrete._client import Client, Job
from accrete._estimators import AccreteClassifier, AccreteRegressor
from accrete._model import Model
from accrete._process import AccreteError, AccreteWarning, InputError

__all__ = [
    "AccreteClassifier",
    "AccreteError",
    "AccreteRegressor",
    "AccreteWarning",
    "Client",
    "InputError",
    "Job",
    "Model",
]
