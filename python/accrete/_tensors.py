"""Turns arrays and images into cells with the words of table/tensor.h."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from accrete._classes import Array
from accrete._process import InputError

_LARGEST = 1 << 20  # Values in a cell.
_MOST_TAGS = 64
_LONGEST_SIDE = 1536  # Of a PIL image. The program shrinks it further.
_NUMBER_MODES = ("I", "F")  # Those of PIL images whose values need not be bytes.
_IMAGE_FILES = (b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff")

# The type to declare, and binary cells.
Packed = tuple[str, pa.Array]


def _is_picture(cell: object) -> bool:
    """A PIL image. PIL need not be installed otherwise."""
    return hasattr(cell, "getbands") and hasattr(cell, "convert")


def _is_gap(cell: Any) -> bool:
    return cell is None or (pd.api.types.is_scalar(cell) and bool(pd.isna(cell)))


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def holds_tensors(rows: Any) -> bool:
    """Whether rows that have no columns cannot be a flat table, and so are one tensor column."""
    if getattr(rows, "ndim", 1) != 1 or not isinstance(rows, list | tuple | np.ndarray | pd.Series):
        return bool(getattr(rows, "ndim", 0) > 2)
    lengths = set()
    for row in rows:
        if _is_picture(row) or getattr(row, "ndim", 0) > 1:
            return True
        if isinstance(row, list | tuple | np.ndarray):
            if len(row) > 0 and isinstance(row[0], list | tuple | np.ndarray):
                return True
            lengths.add(len(row))
    # An array of lists is no matrix, even if they are equally long.
    return len(lengths) > (1 if isinstance(rows, list | tuple) else 0)


def has_array_cells(values: pd.Series) -> bool:
    """Arrow takes neither images nor arrays of several dimensions as cells."""
    return values.dtype == object and any(
        _is_picture(cell) or getattr(cell, "ndim", 0) > 1 for cell in values
    )


def _to_png(picture: Any) -> bytes:
    """So the program treats a palette, transparency and a large size as it does in a file."""
    from PIL import ImageOps

    picture = ImageOps.exif_transpose(picture)
    if picture.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        picture = picture.convert("RGB")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    file = io.BytesIO()
    picture.save(file, "PNG", compress_level=0)
    return file.getvalue()


def _to_array(cell: Any, place: str) -> Array:
    if _is_picture(cell):
        if cell.mode not in _NUMBER_MODES:
            raise InputError(f"{place} is a PIL image among arrays; make them all one or the other")
        cell = np.atleast_3d(cell)
    try:
        if np.ma.isMaskedArray(cell):
            cell = np.ma.filled(cell.astype(np.float32), np.nan)
        values = np.asarray(cell)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"it holds {values.dtype}")
        with np.errstate(over="ignore"):
            values = values if values.dtype == np.uint8 else values.astype("<f4", copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{place} is no even array of numbers ({error}); make it one") from error
    if values.ndim > 3 or values.size > _LARGEST:
        raise InputError(
            f"{place} has the shape {values.shape}, but a cell may have 3 dimensions and "
            f"{_LARGEST} values at most; make it smaller"
        )
    return values


def _words(values: Array) -> bytes:
    if values.size == 0:
        return b""
    header = np.array([values.dtype == np.uint8, *(1, 1, 1, *values.shape)[-3:]], "<u4")
    return header.tobytes() + values.tobytes() + bytes(-values.nbytes % 4)


def pack_cells(cells: Iterable[Any], name: str) -> Packed:
    """Each is an array, a nested list, a PIL image or a gap."""
    cells = list(cells)
    if all(_is_gap(c) or (_is_picture(c) and c.mode not in _NUMBER_MODES) for c in cells):
        files = (b"" if _is_gap(cell) else _to_png(cell) for cell in cells)
        return "encoded_image", pa.array(files, pa.large_binary())
    arrays = [
        np.empty(0) if _is_gap(cell) else _to_array(cell, f"row {row} of column '{name}'")
        for row, cell in enumerate(cells, 1)
    ]
    are_images = any(values.ndim == 3 for values in arrays)
    if are_images:
        arrays = [values[..., None] if values.ndim == 2 else values for values in arrays]
    return "image" if are_images else "array", pa.array(map(_words, arrays), pa.large_binary())


def _unnest(values: pa.Array | None) -> Any:
    """One cell of a column of lists. What is uneven stays a list, to be refused with its place."""
    if values is None:
        return None
    shape, flat = [len(values)], values
    while _is_list(flat.type):
        lengths = pc.unique(pc.list_value_length(flat)).to_pylist()
        if len(lengths) != 1 or None in lengths:
            return values.to_pylist()
        shape, flat = [*shape, *lengths], flat.flatten()
    return flat.to_numpy(zero_copy_only=False).reshape(shape)


def _may_be_tags(column: pa.ChunkedArray) -> bool:
    """Short lists of whole numbers go as text, from which the program can still read a tensor."""
    return (
        pa.types.is_integer(column.type.value_type)
        and (pc.max(pc.list_value_length(column)).as_py() or 0) <= _MOST_TAGS
        and pc.list_flatten(column).null_count == 0
    )


def pack_column(column: pa.ChunkedArray, name: str) -> Packed | None:
    """None unless it holds lists of numbers, Arrow's tensors or image files."""
    kind = column.type
    if isinstance(kind, pa.FixedShapeTensorType):
        return pack_cells((cell.to_numpy() if cell.is_valid else None for cell in column), name)
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        first = next((cell.as_py() for cell in column if cell.is_valid), b"")
        if first.startswith(_IMAGE_FILES):
            return "encoded_image", column.cast(pa.large_binary()).combine_chunks()
    if not _is_list(kind):
        return None
    while _is_list(kind):
        kind = kind.value_type
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)) or _may_be_tags(column):
        return None
    return pack_cells((_unnest(cell.values) for cell in column), name)
