"""Between a user's classes, which may be any values, and the program's, which are text."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from accrete._process import InputError

Array = np.ndarray[Any, Any]


class Classes:
    def __init__(self, values: Array) -> None:
        self.values = values
        self.spellings = [str(value).strip() for value in values]
        self._places = {spelling: place for place, spelling in enumerate(self.spellings)}
        if "" in self._places or len(self._places) < len(values):
            raise InputError("a class is blank, or differs from another only in spaces; rename it")

    def places(self, classes: Iterable[object]) -> list[int]:
        """Takes the user's values or their spellings."""
        return [self._places[str(value).strip()] for value in classes]

    def arrange(self, chances: Array, classes: Iterable[object]) -> Array:
        """Puts the columns of those classes in this order. One that is not among them gets 0."""
        arranged = np.zeros((len(chances), len(self.values)))
        arranged[:, self.places(classes)] = chances
        return arranged
