"""Time whole runs, readers and charts through the command line and Python, worst first.

    uv run python scripts/command_sweep.py [PATTERN]

PATTERN is a regular expression that picks lines, such as "^read" or "holdout 100000x". Times are
processor time, children included. docs/costs.md defines the floors.
"""

import gzip
import itertools
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import altair as alt
import numpy as np
import polars as pl
from speed_sweep import LOSSES, Case, Job, Shape, seconds, sweep

import aggbench
from aggbench.report import export
from aggbench.report.charts.leaderboard import leaderboard
from aggbench.report.figures import SECTIONS, Draw
from aggbench.report.view import View
from aggbench.tables.options import TableOptions
from aggbench.tables.reading import read_table

# For each protocol a small and a usual size, and then ten times the rows, members, n or replicates.
SHAPES = [
    *(
        Shape(protocol, rows, members)
        for protocol in ("holdout", "sequential")
        for rows, members in ((170, 4), (9000, 14), (90_000, 14), (9000, 140))
    ),
    Shape("resample", 170, 4, n=25, replicates=100),
    Shape("resample", 2500, 14, n=250, replicates=300),
    Shape("resample", 2500, 14, n=2500, replicates=300),
    Shape("resample", 2500, 140, n=250, replicates=300),
    Shape("resample", 2500, 14, n=250, replicates=3000),
]
READ_SHAPES = [Shape("fit", 300, 8), Shape("fit", 30_000, 60)]
CHARTS_IN_A_REPORT = 10
COMMAND = (sys.executable, "-m", "aggbench")


def child_seconds(*command: object) -> float:
    """The processor time of a command that must succeed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@cache
def start_up(libraries: str) -> float:
    """The time that Python takes to import the libraries."""
    return min(child_seconds(sys.executable, "-c", f"import {libraries}") for _ in range(3))


def bare_chart() -> alt.Chart:
    """Three points."""
    points = pl.DataFrame({"x": [1, 2, 3], "y": [1, 4, 9]})
    return alt.Chart(points).mark_point().encode(x="x", y="y")


def runs(folder: Path) -> Iterator[Job]:
    """Every rule and the default bounds on a table, with the result folder and the report."""
    for shape, (loss, kind) in itertools.product(SHAPES, LOSSES):
        case = cache(partial(Case, shape, loss, kind))

        def floor(case=case) -> float:
            charts = CHARTS_IN_A_REPORT * seconds(lambda: bare_chart().to_dict())
            return charts + case().protocol_floor(case().rules)

        def from_cold(floor=floor) -> float:
            return floor() + start_up("altair, numba, polars, scipy.special")

        def in_python(case=case) -> None:
            with tempfile.TemporaryDirectory() as out:
                aggbench.run(case().study(case().rules), out, jobs=1)

        def by_command(case=case) -> float:
            case().frame.write_parquet(table := folder / "table.parquet")
            options = case().options | {"aggregators": ",".join(r.name for r in case().rules)}
            words = [word for key, value in options.items() for word in (f"--{key}", value)]
            with tempfile.TemporaryDirectory() as out:
                return child_seconds(*COMMAND, "run", table, *words, "--jobs", 1, "--out", out)

        # Python goes first, and so compiles what the command then loads.
        yield f"run in Python | {loss} {kind} | {shape}", partial(seconds, in_python), floor
        yield f"run by command | {loss} {kind} | {shape}", by_command, from_cold


def readers(folder: Path) -> Iterator[Job]:
    """Each format against its library's bare reader. The command is `aggbench fit`."""
    for shape in READ_SHAPES:
        frame = Case(shape, "squared", "numbers").frame
        formats = {
            "csv": (frame.write_csv, pl.read_csv),
            "tsv": (partial(frame.write_csv, separator="\t"), partial(pl.read_csv, separator="\t")),
            "csv.gz": (partial(_write_gzip, frame), pl.read_csv),
            "parquet": (frame.write_parquet, pl.read_parquet),
            "xlsx": (frame.write_excel, pl.read_excel),
            "npy": (partial(_write_records, frame), np.load),
            "npz": (partial(_write_arrays, frame), lambda path: dict(np.load(path))),
        }
        for suffix, (write, bare) in formats.items():

            @cache
            def path(write=write, name=f"{shape.rows}.{suffix}") -> Path:
                write(folder / name)
                return folder / name

            def floor(path=path, bare=bare) -> float:
                return seconds(partial(bare, path()))

            def in_python(path=path) -> float:
                return seconds(partial(read_table, path(), TableOptions(target="y")))

            def by_command(path=path) -> float:
                options = ("--target", "y", "--aggregator", "uniform", "--out", folder / "m.json")
                return child_seconds(*COMMAND, "fit", path(), *options)

            label = f"{suffix} | {shape.rows}x{shape.members}"
            yield f"read in Python | {label}", in_python, floor
            yield f"read by command | {label}", by_command, lambda f=floor: f() + start_up("polars")


def _write_gzip(frame: pl.DataFrame, path: Path) -> None:
    path.write_bytes(gzip.compress(frame.write_csv().encode(), 1))


def _write_records(frame: pl.DataFrame, path: Path) -> None:
    np.save(path, frame.to_numpy(structured=True))


def _write_arrays(frame: pl.DataFrame, path: Path) -> None:
    np.savez(path, y=frame["y"].to_numpy(), predictions=frame.drop("y").to_numpy())


def charts(folder: Path) -> Iterator[Job]:
    """Each kind of chart, as far as its SVG file, against a bare chart of three points."""

    def as_svg(chart: alt.Chart) -> None:
        export.image(chart.to_dict(validate=False), "svg")

    def floor() -> float:
        return seconds(lambda: as_svg(bare_chart()))

    def drawn(draw, results) -> float:
        view = View(results().tables)

        def made() -> list[alt.Chart]:
            found = draw(view)
            return list(filter(None, found.values() if isinstance(found, dict) else [found]))

        if not (count := len(made())):
            raise aggbench.NotApplicable("the study has no such chart")
        as_svg(bare_chart())  # The first export starts a JavaScript engine.
        return seconds(lambda: list(map(as_svg, made()))) / count

    def again(name: str, results) -> float:
        results().save(out := folder / re.sub(r"\W", "-", name), report=False)
        return child_seconds(*COMMAND, "report", out)

    built_in = ("rates", "bound-tightness", "misspecification", "real-suite")
    studies = {name: cache(partial(aggbench.run, name)) for name in built_in}
    for shape in (SHAPES[0], SHAPES[3], SHAPES[4], SHAPES[7], SHAPES[-2]):
        studies[str(shape)] = cache(partial(_every_rule_on, shape))
    kinds = {"leaderboard": leaderboard}
    for section in SECTIONS:
        for panels, draws in (("panels", section.per_problem), ("families", section.per_sweep)):
            kinds |= {kind: partial(_on_first, panels, draw) for kind, draw in draws.items()}
    for name, results in studies.items():
        for kind, draw in kinds.items():
            yield f"chart {kind} | {name}", partial(drawn, draw, results), floor
        libraries = partial(start_up, "altair, polars, scipy.special")
        yield f"chart report by command | {name}", partial(again, name, results), libraries


def _on_first(panels: str, draw: Draw, view: View) -> object:
    return next((draw(view, panel) for panel in getattr(view, panels)), None)


def _every_rule_on(shape: Shape) -> aggbench.Results:
    case = Case(shape, "brier", "binary")
    asleep = pl.int_range(pl.len()) % 50 < 10 * (
        shape == SHAPES[7]
    )  # A sleeper rules out the regret bounds.
    table = case.frame.with_columns(pl.when(~asleep).then("m0"))
    return aggbench.run(case.study(case.rules, table=table))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        jobs = (job for part in (readers, charts, runs) for job in part(Path(scratch)))
        sys.exit(sweep(jobs, *sys.argv[1:]))
