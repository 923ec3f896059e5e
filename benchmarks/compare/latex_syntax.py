"""Macro arguments, macro expansion and conversion to text, on top of pylatexenc.

Structure is read from the tokens of pylatexenc's walker, not from its node tree. The tree requires
balanced math mode, which a column specification such as `>{$}c<{$}` does not have, and pylatexenc
does not expand user-defined macros.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from pylatexenc import latex2text, latexwalker, macrospec

from fuzzybench.benchmarks.compare.cell_parser import BOLD_MARKER

# By macro name: its argument specification, and its output as text or as an argument index.
_TEXT_MACROS: dict[str, tuple[str, str | int]] = {
    **dict.fromkeys(("textbf", "mathbf", "bm", "boldsymbol", "pmb"), ("", BOLD_MARKER)),
    **dict.fromkeys(("bf", "bfseries", "boldmath"), ("", BOLD_MARKER)),
    **dict.fromkeys(("cite", "citep", "citet", "footnote", "tnote"), ("*[[{", "")),
    **dict.fromkeys(("phantom", "hphantom", "hspace", "vspace", "ref", "url"), ("*{", "")),
    **dict.fromkeys(("color", "cellcolor"), ("[{", "")),
    **dict.fromkeys(("makecell", "thead", "shortstack", "num", "tablenum"), ("[{", 1)),
    **dict.fromkeys(("textcolor", "colorbox", "rotatebox", "parbox", "scalebox"), ("[{{", 2)),
    **dict.fromkeys(("texttt", "textsf", "textup", "textnormal", "mbox", "mathrm"), ("{", 0)),
    **dict.fromkeys(("textsuperscript", "textsubscript"), ("", "^")),
    **dict.fromkeys(("\\", "newline"), ("", " ")),
    "fontseries": ("{", BOLD_MARKER), "fontsize": ("{{", ""), "rule": ("[{{", ""),
    "footnotemark": ("[", ""), "raisebox": ("{[[{", 3), "href": ("{{", 1),
    "diagbox": ("[{{", "%(2)s \\ %(3)s"), "backslashbox": ("[{{", "%(2)s \\ %(3)s"),
    "textless": ("", "<"), "textgreater": ("", ">"), "textbar": ("", "|"), "textminus": ("", "−"),
    "textasciicircum": ("", "^"), "checkmark": ("", "✓"),
}  # fmt: skip
_DEFINITION = re.compile(
    r"\\(?:(?:re)?newcommand|providecommand|(?:re)?newrobustcmd|DeclareRobustCommand)\*?\s*"
    r"\{?\\(?P<name>[A-Za-z]+)\}?\s*(?:\[(?P<count>\d)\])?(?=\s*\{)"
    r"|\\def\s*\\(?P<def_name>[A-Za-z]+)(?P<parameters>(?:#\d)*)(?=\s*\{)"
)
_SCRIPT = re.compile(r"(?<!\\)[_^]|\\text(?:super|sub)script")
_UNBRACED_SCRIPT = re.compile(r"\\[A-Za-z]+|[^$\s]")
_CLOSING_DELIMITERS = {"{": "}", "[": "]", "(": ")"}
# These two limits stop a recursive macro.
_MAX_EXPANSIONS = 200
_MAX_EXPANDED_LENGTH = 20_000


class LatexToken(NamedTuple):
    """A token's pylatexenc type, its source text, and its offsets without trailing whitespace."""

    type: str
    text: str
    start: int
    stop: int


class MacroCall(NamedTuple):
    """The arguments of a macro, and the text before and after the call."""

    prefix: str
    arguments: list[str]
    suffix: str


class MacroDefinition(NamedTuple):
    """The number of parameters and the replacement text of a user-defined macro."""

    n_parameters: int
    body: str


def iterate_tokens(text: str, start: int = 0) -> Iterator[LatexToken]:
    """Yield the tokens of `text` from the offset `start`."""
    # An empty context makes special characters, such as &, ordinary character tokens.
    walker = latexwalker.LatexWalker(text, latex_context=macrospec.LatexContextDb())
    parsing_state = walker.make_parsing_state()
    while True:
        try:
            token = walker.get_token(start, environments=False, parsing_state=parsing_state)
        except latexwalker.LatexWalkerEndOfStream:
            return
        stop = token.pos + token.len - len(token.post_space)
        if token.tok == "macro" and (name := re.match("[A-Za-z]+", token.arg)):
            # pdfTeX ends a macro name at a non-ASCII letter, but pylatexenc does not.
            stop = token.pos + 1 + name.end()
        yield LatexToken(token.tok, text[token.pos : stop], token.pos, stop)
        start = stop


def read_arguments(text: str, start: int, specification: str) -> tuple[list[str], int]:
    """Read the arguments that begin at the offset `start`.

    Parameters
    ----------
    text : str
        The LaTeX source.
    start : int
        The offset just after the macro name.
    specification : str
        One character per argument: its opening delimiter ("{", "[" or "("), or "*" for a star.

    Returns
    -------
    arguments : list of str
        The content of each argument, which is empty if the argument is absent.
    stop : int
        The offset after the last argument.
    """
    arguments = []
    for delimiter in specification:
        tokens = (token for token in iterate_tokens(text, start) if not token.text.isspace())
        opening = next(tokens, None)
        content = ""
        if opening is not None and opening.text == delimiter:
            start = opening.stop
            if delimiter != "*" and (closing := _find_closing_token(tokens, delimiter)):
                content = text[opening.stop : closing.start]
                start = closing.stop
        arguments.append(content)
    return arguments, start


def _find_closing_token(tokens: Iterator[LatexToken], delimiter: str) -> LatexToken | None:
    depth = 0
    for token in tokens:
        if depth == 0 and token.text == _CLOSING_DELIMITERS[delimiter]:
            return token
        if token.type == "brace_open":
            depth += 1
        elif token.type == "brace_close":
            depth -= 1
    return None


def find_macro(text: str, names: Collection[str], start: int = 0) -> LatexToken | None:
    """Return the first macro token from the offset `start` whose name is in `names`, if any."""
    for token in iterate_tokens(text, start):
        if token.type == "macro" and token.text[1:] in names:
            return token
    return None


def find_macro_call(text: str, specifications: dict[str, str]) -> MacroCall | None:
    """Split `text` at the first call of a macro in `specifications`, which maps names to specs."""
    macro = find_macro(text, specifications)
    if macro is None:
        return None
    arguments, stop = read_arguments(text, macro.stop, specifications[macro.text[1:]])
    return MacroCall(text[: macro.start], arguments, text[stop:])


def parse_macro_definitions(source: str) -> dict[str, MacroDefinition]:
    """Return the macros that `source` defines, by name."""
    definitions = {}
    for match in _DEFINITION.finditer(source):
        (body,), _ = read_arguments(source, match.end(), "{")
        if match["name"]:
            definitions[match["name"]] = MacroDefinition(int(match["count"] or 0), body)
        else:
            definitions[match["def_name"]] = MacroDefinition(match["parameters"].count("#"), body)
    return definitions


def expand_macros(text: str, definitions: dict[str, MacroDefinition]) -> str:
    """Expand the user-defined macros in `text`, up to a fixed number of expansions."""
    offset = 0
    for _ in range(_MAX_EXPANSIONS):
        macro = find_macro(text, definitions, offset)
        if macro is None or len(text) >= _MAX_EXPANDED_LENGTH:
            break
        n_parameters, body = definitions[macro.text[1:]]
        arguments, stop = read_arguments(text, macro.stop, "{" * n_parameters)
        for number, argument in enumerate(arguments, 1):
            body = body.replace(f"#{number}", argument)
        text = f"{text[: macro.start]}{body}{{}}{text[stop:]}"
        offset = macro.start
    return text


def convert_latex_to_text(latex: str) -> str:
    """Render `latex` as plain text, in which a superscript or subscript becomes ^{text}."""
    if re.search(r"[\\${}~^_]|--", latex):
        latex = re.sub(r"\\ifdefined\\Umathcode (.)\\else.*?\\fi", r"\1", latex)
        latex = re.sub(
            r"\\begin\{tabular\}(\[.\])?\{(@\{\})?\w(@\{\})?\}|\\end\{tabular\}", "", latex
        )
        latex = _escape_scripts(latex)
        parser_context, converter = _create_converter()
        try:
            latex = converter.latex_to_text(latex, latex_context=parser_context)
        except LookupError, AttributeError, TypeError, RecursionError:
            # pylatexenc raises these for a macro without its arguments. The unconverted text is
            # later reported as an invalid cell.
            return latex.strip()
    return " ".join(latex.split())


def _escape_scripts(latex: str) -> str:
    """Rewrite each superscript and subscript as LaTeX that renders as ^{text}."""
    offset = 0
    while script := _SCRIPT.search(latex, offset):
        # Outside math mode, an unescaped underscore can only be part of a name.
        if script[0] == "_" and "$" not in latex and r"\ensuremath" not in latex:
            offset = script.end()
            continue
        (content,), stop = read_arguments(latex, script.end(), "{")
        if not content and (match := _UNBRACED_SCRIPT.match(latex, stop)):
            content = match[0]
            stop = match.end()
        latex = f"{latex[: script.start()]}\\textasciicircum\\{{{content}\\}}{latex[stop:]}"
        offset = script.start() + 1
    return latex


@cache
def _create_converter() -> tuple[Any, Any]:
    """Return pylatexenc's parser context and text converter, extended with `_TEXT_MACROS`."""
    parser_specs = []
    text_specs = []
    for name, (specification, output) in _TEXT_MACROS.items():
        template = f"%({output + 1})s" if isinstance(output, int) else output
        parser_specs.append(macrospec.MacroSpec(name, specification))
        text_specs.append(latex2text.MacroTextSpec(name, template))
    parser_context = latexwalker.get_default_latex_context_db()
    parser_context.add_context_category("tables", parser_specs, prepend=True)
    text_context = latex2text.get_default_latex_context_db()
    text_context.add_context_category("tables", text_specs, prepend=True)
    return parser_context, latex2text.LatexNodes2Text(text_context, strict_latex_spaces=True)
