"""Asking members for their predictions, with a progress bar where that takes long."""

import sys
import time
from collections.abc import Iterator, Mapping

from numpy.typing import ArrayLike

from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Member

_PATIENCE_SECONDS = 0.3


def predict_all(
    members: Mapping[str, Member], features: Floats, title: str
) -> Iterator[tuple[str, ArrayLike]]:
    """Each member's predictions. Slow work, such as training, shows a bar on a terminal."""
    waiting, start = list(members)[::-1], time.monotonic()
    while waiting and not (time.monotonic() - start > _PATIENCE_SECONDS and sys.stderr.isatty()):
        name = waiting.pop()
        yield name, members[name](features)
    if waiting:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        done = len(members) - len(waiting)
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(f"Training {escape(title)}", total=len(members), completed=done)
            for name in reversed(waiting):
                yield name, members[name](features)
                bar.advance(task)
