"""A reader for Weka's ARFF format and KEEL's variant of it."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fuzzybench.benchmarks.data.readers.raw_table import RawTable, check_cell_count
from fuzzybench.benchmarks.errors import UserError
from fuzzybench.stats.inference.formatting import format_list

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_ATTRIBUTE = re.compile(rf"(?P<name>{_QUOTED}|[^\s{{]+)\s*(?P<type>.*)")
_COMMA_SEPARATED = re.compile(rf"\s*({_QUOTED}|[^,]*)\s*,")
_SPACE_SEPARATED = re.compile(rf"{_QUOTED}|[^\s,]+")
_WEIGHTED_ROW = re.compile(r"(.+),\s*\{[\d.]+\}")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_MAX_LISTED_VALUES = 20

# None is a missing value.
type _ArffValues = list[str | None]


def read_arff(text: str, location: str) -> RawTable:
    """Parse a dense or sparse ARFF file. `location` names it in error messages."""
    column_names: list[str] = []
    nominal_indices: set[int] = set()
    declared_values: dict[int, _ArffValues] = {}
    sparse_defaults: _ArffValues = []
    directives: dict[str, _ArffValues] = {}
    rows_by_line: dict[int, _ArffValues] = {}
    has_weights = False
    lines = text.split("\n")
    for line_number, line in enumerate(map(_strip_comment, lines), 1):
        if not line:
            continue
        if "@data" in directives:
            if line.endswith("}") and (match := _WEIGHTED_ROW.fullmatch(line)):
                line = match[1]
                has_weights = True
            try:
                if line.startswith("{"):
                    rows_by_line[line_number] = _parse_sparse_row(line, sparse_defaults)
                else:
                    rows_by_line[line_number] = _parse_dense_row(line, len(column_names))
            except ValueError as error:
                raise UserError(f"{location}, line {line_number}: {error}.") from None
            continue
        keyword = line.split(maxsplit=1)[0]
        arguments = line.removeprefix(keyword).lstrip()
        if keyword.lower() == "@attribute" and (attribute := _ATTRIBUTE.match(arguments)):
            index = len(column_names)
            data_type = attribute["type"]
            if data_type.lower().startswith("relational"):
                raise UserError(
                    f"{location}, line {line_number}: relational attributes are not supported."
                )
            if data_type.startswith("{"):
                declared_values[index] = _split_values(data_type[1:].rpartition("}")[0]) or [None]
            if data_type.lower().startswith(("{", "string")):
                nominal_indices.add(index)
            sparse_defaults.append(declared_values.get(index, ["0"])[0])
            column_names.append(_unquote_value(attribute["name"]) or "?")
        else:
            directives[keyword.lower().removesuffix("s")] = _split_values(arguments)
            if keyword.lower() == "@data":
                check_cell_count((len(lines) - line_number, len(column_names)), location)
    if not (rows_by_line and column_names):
        raise UserError(f"{location}: found no @attribute lines, or no rows after @data.")

    table = RawTable.from_rows(list(rows_by_line.values()), list(rows_by_line), location)
    table.column_names = column_names
    table.nominal_indices = nominal_indices
    if has_weights:
        table.notes.append("the row weights are ignored")
    for index, values in declared_values.items():
        _check_declared_values(table, index, values)
    # KEEL lists its features under @inputs, and its target under @outputs.
    inputs = set(directives.get("@input", ()))
    outputs = set(directives.get("@output", ()))
    output_indices = [index for index, name in enumerate(column_names) if name in outputs]
    table.target_indices = output_indices or [len(column_names) - 1]
    if inputs:
        table.ignored_indices = {
            index for index, name in enumerate(column_names) if name not in inputs
        }
    return table


def _strip_comment(line: str) -> str:
    if "%" in line and (match := _BEFORE_COMMENT.match(line)):
        line = match[0]
    return line.strip()


def _unquote_value(token: str) -> str | None:
    if len(token) > 1 and token[0] in "'\"" and token[-1] == token[0]:
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])
    token = token.strip()
    return None if token in ("?", "<null>", "") else token


def _split_values(text: str) -> _ArffValues:
    tokens = _COMMA_SEPARATED.findall(text + ",") if "," in text else _SPACE_SEPARATED.findall(text)
    return list(map(_unquote_value, tokens))


def _parse_dense_row(line: str, n_columns: int) -> _ArffValues:
    values = _split_values(line.removesuffix(","))
    if len(values) == n_columns:
        return values
    tokens = _SPACE_SEPARATED.findall(line)
    if len(tokens) == n_columns:
        return list(map(_unquote_value, tokens))
    values = _split_values(line)
    if len(values) != n_columns:
        raise ValueError(f"found {len(values)} cells where the table has {n_columns}")
    return values


def _parse_sparse_row(line: str, defaults: _ArffValues) -> _ArffValues:
    """Parse `{index value, …}`. An omitted value is 0, or the first declared category."""
    row = defaults.copy()
    tokens = _SPACE_SEPARATED.findall(line[1:-1])
    if not line.endswith("}") or len(tokens) % 2:
        raise ValueError("a sparse row must consist of index-value pairs in braces")
    for index, value in zip(tokens[::2], tokens[1::2], strict=True):
        if not index.isdecimal() or int(index) >= len(row):
            raise ValueError(
                f"there is no attribute {index}; indices range from 0 to {len(row) - 1}"
            )
        row[int(index)] = _unquote_value(value)
    return row


def _check_declared_values(table: RawTable, column_index: int, values: _ArffValues) -> None:
    column = table.columns[column_index]
    # KEEL may declare 1 and write 1.0.
    allowed_values = pa.array([*values, *(f"{value}.0" for value in values), None], pa.string())
    row_index = pc.index(pc.is_in(column, allowed_values), False).as_py()
    if row_index >= 0:
        raise table.make_cell_error(
            row_index,
            column_index,
            f"'{column[row_index]}' is not among the declared values "
            f"({format_list(map(str, values), _MAX_LISTED_VALUES)}).",
        )
