"""What an audit found: in words, and as a study file that the ordinary runner reproduces."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomli_w

from aggbench.auditor.case import Case
from aggbench.files import refuse_foreign, write_whole

_HEADER = "# Written by `aggbench audit`."
_COLUMNS_SHOWN, _ROWS_SHOWN = 8, 12


@dataclass
class Coverage:
    """What was searched. Cases outside the bound's assumptions do not count."""

    cases: int = 0
    rules: set[str] = field(default_factory=set)
    losses: set[str] = field(default_factory=set)
    deltas: set[float] = field(default_factory=set)
    outcomes: int = 0
    members: int = 0
    n: int = 0

    def add(self, case: Case) -> None:
        """Count a case."""
        self.cases += 1
        self.rules.add(case.rule.name)
        self.losses.add(case.loss.name)
        self.deltas.add(case.delta)
        self.outcomes = max(self.outcomes, len(case.target))
        self.members = max(self.members, len(case.members))
        self.n = max(self.n, case.n)


@dataclass(frozen=True)
class Audit:
    """The outcome of an audit. Its figures are those of the ordinary runner on `study`."""

    worst: Case
    result: dict[str, Any]
    """The study's row of the `bounds` table."""
    searched: Coverage

    @property
    def study(self) -> dict[str, Any]:
        """The worst case, for `aggbench.run`."""
        return self.worst.study()

    @property
    def violated(self) -> bool:
        """Whether the worst case shows the bound to be false."""
        return bool(self.result.get("violation_rate" if self.worst.is_sequence else "violated"))

    @property
    def failure(self) -> str | None:
        """What the bound raised on a case within its assumptions, if it did."""
        return None if self.result["status"] == "ok" else str(self.result["reason"])

    @property
    def verdict(self) -> str:
        """The finding in one sentence."""
        name, row = self.worst.bound.label, self.result
        if self.failure:
            return f"{name} FAILED within its assumptions: {self.failure}"
        if row["holds"] != "mean" and not self.worst.is_sequence:
            rate = row["violation_rate"]
            figure = f"it fails with probability {rate:.6g}, where {row['delta'] or 0:g} is allowed"
        else:
            sense = "" if self.worst.is_sequence else "in the mean "
            truth = f"the {row['controls'].replace('_', ' ')} is {row['controlled']:.6g}"
            figure = f"{sense}it is {row['value']:.6g}, and {truth}"
        if self.violated:
            return f"{name} is VIOLATED: {figure}."
        return f"No violation of {name} was found. This is no proof. At worst {figure}."

    def __str__(self) -> str:
        searched = _describe_search(self.searched, self.worst.is_sequence)
        return "\n\n".join([self.verdict, _describe(self.worst), searched])

    def save(self, path: str | Path, plugins: Sequence[str | Path] = ()) -> None:
        """Write the study file, which names the plugin files. Only an audit's file is replaced."""
        path = Path(path)
        check_replaceable(path)
        files = [
            os.path.relpath(Path(plugin).resolve(), path.parent.resolve()) for plugin in plugins
        ]
        study: dict[str, Any] = self.study | ({"plugins": files} if files else {})
        if self.worst.is_sequence:
            (problem,) = study["problems"]
            table = path.with_name(f"{path.name}.csv")
            refuse_foreign(table, "from an audit", lambda old: old.read_bytes().startswith(b"y,f1"))
            write_whole(table, problem["table"].write_csv)
            study["problems"] = [problem | {"table": table.name}]
        text = f"{_HEADER}\n{tomli_w.dumps(study)}"
        write_whole(path, lambda draft: draft.write_text(text, encoding="utf-8"))


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but an earlier audit."""
    refuse_foreign(path, "from an audit", lambda old: old.read_bytes().startswith(_HEADER.encode()))


def _describe(case: Case) -> str:
    columns = {"target": case.target, **dict(zip(case.members, case.predictions.T, strict=True))}
    columns = columns if case.is_sequence else {"probability": case.law} | columns
    shown = dict(list(columns.items())[:_COLUMNS_SHOWN])
    lines = [
        f"Worst case: {case.rule.label} under the {case.loss.label} loss, n = {case.n}",
        "".join(f"{name:>12}" for name in shown),
    ]
    for row in list(zip(*shown.values(), strict=True))[:_ROWS_SHOWN]:
        lines.append("".join(f"{value:>12.4g}" for value in row))
    if len(shown) < len(columns) or len(case.target) > _ROWS_SHOWN:
        lines.append(f"Cut short: it has {len(case.target)} rows and {len(case.members)} members.")
    return "\n".join(lines)


def _describe_search(seen: Coverage, sequences: bool) -> str:
    lists = {"rules": sorted(seen.rules), "losses": sorted(seen.losses)}
    if sequences:
        extent = f"sequences of up to {seen.outcomes} rounds and {seen.members} members"
    else:
        lists["delta"] = [f"{delta:g}" for delta in sorted(seen.deltas)]
        extent = (
            f"cases of up to {seen.outcomes} outcomes, {seen.members} members and n = {seen.n}, "
            "each over all its samples and under several laws"
        )
    lines = [f"  {name:8}{', '.join(items)}" for name, items in lists.items()]
    return "\n".join([f"Searched {seen.cases:,} {extent}. Labels had two classes.", *lines])
