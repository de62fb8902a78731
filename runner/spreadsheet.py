"""CSV that a spreadsheet opens rightly, and the formats of a report."""

ENCODING = "utf-8-sig"  # Without the mark at its start, Excel reads UTF-8 as the system's code page.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(text: str) -> str:
    """With an apostrophe before it, where it would be read as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text


def report_format(path: str) -> str:
    return path.rpartition(".")[2].lower()


def report_fault(path: str, has_csv_options: bool) -> str | None:
    """Why a `sql` action cannot write its rows there."""
    if "." not in path or report_format(path) not in ("csv", "xlsx", "jsonl"):
        return "`to` must end in .csv, .xlsx or .jsonl"
    if has_csv_options and report_format(path) != "csv":
        return "`exact` and `delimiter` apply only to a .csv file"
    return None
