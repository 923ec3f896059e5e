"""MkDocs hooks for pages that are read both on GitHub and in the built site."""

import re
from pathlib import Path
from typing import Any

_DOCS_DIRECTORY = Path(__file__).resolve().parent
_PARENT_LINK = re.compile(r"\[(?P<label>[^\]]+)\]\((?P<target>\.\./[^)#]+)[^)]*\)")


def on_page_markdown(markdown: str, page: Any, **kwargs: Any) -> str:
    """Replace each link to a file outside `docs/` by its path, since the site lacks that file."""
    page_directory = Path(page.file.abs_src_path).parent

    def replace_link(link: re.Match[str]) -> str:
        path = (page_directory / link["target"]).resolve()
        # A broken link is kept, so that MkDocs reports it.
        if path.is_relative_to(_DOCS_DIRECTORY) or not path.exists():
            return link[0]
        code_span = f"`{path.relative_to(_DOCS_DIRECTORY.parent).as_posix()}`"
        return code_span if link["label"] == code_span else f"{link['label']} ({code_span})"

    return _PARENT_LINK.sub(replace_link, markdown)
