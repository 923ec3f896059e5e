"""Fallback fonts for characters that the default font lacks."""

from contextlib import suppress
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.font_manager import FontEntry, FontProperties, findfont, fontManager, get_font
from matplotlib.patheffects import Normal
from matplotlib.text import Text

# The characters of the figures' built-in text, for which no fallback font is searched.
_COMMON_CHARACTERS = frozenset([*map(chr, range(32, 127)), *"\n\u00a0αχ²†±−×–"])


def _find_missing_characters(font_path: str, characters: frozenset[str]) -> frozenset[str]:
    font = get_font(font_path)
    return frozenset(
        character for character in characters if not font.get_char_index(ord(character))
    )


@cache
def _list_installed_fonts() -> list[FontEntry]:
    """Return one upright font of each family, with proportional sans-serif families first."""
    # Matplotlib caches its list on the first run, so it lacks any font installed since.
    registered_paths = {entry.fname for entry in fontManager.ttflist}
    for path in sorted(set(font_manager.findSystemFonts()) - registered_paths):
        with suppress(OSError, RuntimeError, NotImplementedError):
            fontManager.addfont(path)
    fonts_by_family = {
        entry.name: entry
        for entry in sorted(fontManager.ttflist, key=lambda entry: entry.fname)
        if entry.style == "normal" and "lastresort" not in entry.name.lower().replace(" ", "")
    }
    families = sorted(fonts_by_family, key=lambda name: ("Sans" not in name, "Mono" in name, name))
    return [fonts_by_family[family] for family in families]


@cache
def _find_covering_families(characters: frozenset[str]) -> tuple[str, ...]:
    """Return font families that together cover as many of `characters` as possible."""
    families = []
    for entry in _list_installed_fonts():
        if not characters:
            break
        with suppress(OSError, RuntimeError):
            missing_characters = _find_missing_characters(entry.fname, characters)
            if missing_characters != characters:
                families.append(entry.name)
                characters = missing_characters
    return tuple(families)


def _find_fallback_families(text: str) -> tuple[str, ...]:
    characters = frozenset(text) - _COMMON_CHARACTERS
    if not characters:
        return ()
    missing_characters = _find_missing_characters(findfont(FontProperties()), characters)
    return _find_covering_families(missing_characters) if missing_characters else ()


def get_font_families(text: str) -> list[str]:
    """Return the default font families, followed by the fallbacks that `text` needs."""
    return [*matplotlib.rcParams["font.family"], *_find_fallback_families(text)]


def _find_texts_with_fallbacks(artist: Artist) -> list[Text]:
    return [text for text in artist.findobj(Text) if _find_fallback_families(text.get_text())]


def add_fallbacks(artist: Artist) -> None:
    """Add fallback fonts to every text in `artist` that needs them."""
    for text in _find_texts_with_fallbacks(artist):
        text.set_fontfamily(get_font_families(text.get_text()))


def outline_fallback_text(artist: Artist) -> None:
    """Draw every text in `artist` that needs a fallback font as outlines.

    Most CJK fonts are not TrueType, and embedding them as such would give an invalid PDF.
    """
    for text in _find_texts_with_fallbacks(artist):
        text.set_path_effects([Normal()])
