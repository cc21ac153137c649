"""`aggbench history`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def command(
    file: Annotated[Path, Argument(metavar="HISTORY.jsonl", help="Made if it does not exist.")],
    runs: Annotated[
        list[Path] | None,
        Argument(metavar="RUN", help="Result folders or pytest-benchmark files to append."),
    ] = None,
) -> None:
    """Append runs to a history, and chart risk and time over commits beside it."""
    from aggbench.errors import InputError
    from aggbench.files import refuse_foreign, write_whole
    from aggbench.report.page import GENERATOR, history_page
    from aggbench.tracking import history
    from aggbench.tracking.gate import open_run

    page = file.with_suffix(".html")
    if page == file:
        raise InputError(f"the chart would replace {page}; give the history another name")
    refuse_foreign(page, "the chart of a history", lambda old: GENERATOR in old.read_bytes())
    for run in [open_run(path) for path in runs or ()]:
        history.append(file, run)
    text = history_page(history.read(file))
    write_whole(page, lambda draft: draft.write_text(text, encoding="utf-8"))
    print(f"History: {page}")
