"""CSV that a spreadsheet opens rightly."""

ENCODING = "utf-8-sig"  # Without the mark at its start, Excel reads UTF-8 as the system's code page.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(text: str) -> str:
    """With an apostrophe before it, where it would be read as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
