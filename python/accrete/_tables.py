"""Hands data frames to the program, as the typed columns of table/read/typed_columns.h."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from accrete._process import InputError
from accrete._tensors import has_array_cells, holds_tensors, pack_cells, pack_column

# Marks a column whose values have no one type, and are read as a CSV file's would be.
_UNTYPED = {b"accrete": b"untyped"}
# Has the type to declare for a column whose cells are packed already.
_PACKED = b"accrete_packed"


def is_frame(table: object) -> bool:
    """A series offers an Arrow stream too, but has no columns."""
    is_streamed = hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")
    return is_streamed or isinstance(table, pd.DataFrame)


def is_parquet(path: str) -> bool:
    if os.path.isdir(path):
        return path.rstrip("/").endswith(".parquet")
    # A pipe would lose what was read from it.
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        start = file.read(5)
    return start == b"PAR1\x15"  # The first page's header follows, which no CSV header does.


def read_parquet(path: str) -> pa.Table:
    try:
        table = pq.read_table(path)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet ({error}); write it again") from error
    # An index with a name would be a column of a CSV file too, for --keep or --group to name.
    unnamed = [name for name in _index_of(table) if name.startswith("__index_level_")]
    return table.drop_columns(unnamed).replace_schema_metadata()


def _index_of(table: pa.Table) -> list[str]:
    """The columns in which pandas has stored its row labels."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    return [name for name in table.column_names if name in index]


def _with_plain_categories(values: Any) -> Any:
    """Arrow cannot spell categories that are periods, or the intervals that `pandas.cut` makes."""
    if isinstance(values.dtype, pd.CategoricalDtype) and isinstance(
        values.cat.categories, pd.IntervalIndex | pd.PeriodIndex
    ):
        return values.cat.rename_categories(str)
    return values


def tensors_to_arrow(cells: Any, name: str = "x0") -> pa.Table:
    """One column, from an array or an image for each row."""
    declared, packed = pack_cells(cells, name)
    return pa.table(
        [packed], pa.schema([pa.field(name, packed.type, metadata={_PACKED: declared})])
    )


def _join_columns(columns: Mapping[str, Any]) -> pa.Table:
    parts = [
        tensors_to_arrow(cells, str(name))
        if getattr(cells, "ndim", 1) > 1
        else to_arrow(pd.Series(cells).to_frame(name))
        for name, cells in columns.items()
    ]
    if len({part.num_rows for part in parts}) > 1:
        raise InputError("the columns differ in length; give each a cell for every row")
    return pa.table([part[0] for part in parts], pa.schema(part.field(0) for part in parts))


def to_arrow(table: Any) -> pa.Table:
    """From pandas, Polars, Arrow or a dict of columns. A pandas index is no column."""
    if isinstance(table, Mapping):
        return _join_columns(table)
    if not isinstance(table, pd.DataFrame):
        table = pa.table(table)
        return table.drop_columns(_index_of(table))
    fields, columns = [], []
    for name, values in table.items():
        if has_array_cells(values):
            packed = tensors_to_arrow(values, str(name))
            fields.append(packed.field(0))
            columns.append(packed[0])
            continue
        values = _with_plain_categories(values)
        try:
            column, metadata = pa.array(values, from_pandas=True), None
        except (pa.ArrowException, OverflowError):
            column = pa.array(values.astype(object).map(str).mask(values.isna()), pa.string())
            metadata = _UNTYPED
        fields.append(pa.field(str(name), column.type, metadata=metadata))
        columns.append(column)
    return pa.table(columns, schema=pa.schema(fields))


def array_to_arrow(array: np.ndarray[Any, Any]) -> pa.Table:
    """The columns are x0, x1 and so on. NumPy turns numbers among strings into strings too."""
    table = to_arrow(pd.DataFrame(array).add_prefix("x"))
    if array.dtype.kind not in "US":
        return table
    return table.cast(pa.schema(field.with_metadata(_UNTYPED) for field in table.schema))


def _spell(column: pa.ChunkedArray) -> tuple[str, pa.ChunkedArray]:
    """Gives the type to declare, and values whose casts to text lose nothing."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        decoded = [
            chunk.dictionary.cast(_plain(kind.value_type)).take(chunk.indices)
            for chunk in column.chunks
        ]
        return "category", _spell(pa.chunked_array(decoded, _plain(kind.value_type)))[1]
    if getattr(kind, "extension_name", "") == "pandas.period":
        periods = kind.to_pandas_dtype().__from_arrow__(column)
        return "string", pa.chunked_array([pa.array(periods.to_timestamp())])
    if pa.types.is_nested(kind):
        return "", pa.chunked_array([[_spell_list(c) for c in column.to_pylist()]], pa.string())
    if pa.types.is_floating(kind):
        wide = column.cast(pa.float32()) if pa.types.is_float16(kind) else column
        return "number", pc.if_else(pc.is_nan(wide), None, wide)
    if pa.types.is_duration(kind):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return "number", pc.divide(column.cast(pa.int64()).cast(pa.float64(), False), per_second)
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return "number", column
    return "category" if pa.types.is_boolean(kind) else "string", column


def _spell_list(cell: Any) -> str:
    """As the reader of JSON Lines does."""
    if isinstance(cell, dict):
        cell = [part for item in cell.items() for part in item]
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(_spell_list, cell))}]"
    return "" if cell is None else str(cell)


def _plain(kind: pa.DataType) -> pa.DataType:
    """Arrow cannot pick from string views, which Polars has."""
    return pa.large_string() if pa.types.is_string_view(kind) else kind


def _make_cells(field: pa.Field, column: pa.ChunkedArray) -> tuple[str, pa.Array]:
    """Gives the type to declare, and a string or bytes for each row."""
    if _PACKED in (field.metadata or {}):
        return field.metadata[_PACKED].decode(), column.combine_chunks()
    if packed := pack_column(column, field.name):
        return packed[0], packed[1].fill_null(b"")
    declared, values = _spell(column)
    cells = values.cast(pa.large_string()).fill_null("").combine_chunks()
    return "" if field.metadata == _UNTYPED else declared, cells


def write_table(table: pa.Table, name: str, file: IO[bytes]) -> None:
    """Messages call it `name`."""
    header, bodies = [], []
    for field, column in zip(table.schema, table.columns, strict=True):
        try:
            declared, cells = _make_cells(field, column)
        except pa.ArrowException as error:
            raise InputError(
                f"{name}: column '{field.name}' holds {field.type}; "
                "turn it into numbers, strings or dates, or drop it"
            ) from error
        header.append({"name": field.name, "type": declared})
        bodies.append(cells)
    layout = {"name": name, "rows": table.num_rows, "columns": header}
    file.write(f"accrete-columns\n{json.dumps(layout)}\n".encode())
    for cells in bodies if table.num_rows > 0 else []:
        _, offsets, text = cells.buffers()
        bounds = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
        file.write(np.diff(bounds).astype(np.uint32).tobytes())
        file.write(memoryview(text)[bounds[0] : bounds[-1]])
    file.flush()


def has_columns(table: object) -> bool:
    """Whether it is a table that names its columns, or the path of one."""
    return is_frame(table) or isinstance(table, Mapping | str | os.PathLike)


def stage(table: Any, folder: Path, name: str = "the table") -> str:
    """Gives a file that the program can read, for a table in memory or the path of any."""
    if isinstance(table, str | os.PathLike):
        name = os.fspath(table)
        if not is_parquet(name):
            return os.path.abspath(name)
        table = read_parquet(name)
    elif not has_columns(table):
        if not holds_tensors(table):
            raise InputError(
                "a table is a pandas, Polars or Arrow one, a dict of columns, or the path of a file"
            )
        table = tensors_to_arrow(table)
    with (folder / "table").open("wb") as file:
        write_table(to_arrow(table), name, file)
    return str(folder / "table")
