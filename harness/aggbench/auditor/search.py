"""`aggbench.audit`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from aggbench.auditor.case import Case
from aggbench.auditor.climb import Climb
from aggbench.auditor.findings import Audit
from aggbench.auditor.proposals import DELTAS, Proposals
from aggbench.auditor.roster import Roster
from aggbench.errors import InputError
from aggbench.numerics.threads import using_threads
from aggbench.registry.catalogue import Catalogue, Kind
from aggbench.registry.entries import Choice, as_entry, name_in
from aggbench.registry.loading import PluginSource, registry_with
from aggbench.runner import run
from aggbench.seeds import stream
from aggbench.study.sweeps import components
from aggbench.validation import check_delta


def audit(
    bound: Choice,
    aggregator: Choice | None = None,
    *,
    loss: Choice | None = None,
    delta: float | None = None,
    seconds: float = 10.0,
    cases: int | None = None,
    seed: int = 0,
    plugins: Iterable[PluginSource] = (),
) -> Audit:
    """Search small cases within a bound's assumptions for one that violates it.

    The rule, the loss and delta are searched unless given, and so is each parameter of the rule
    and the loss. The search ends after `seconds`, or `cases`, or soon after a violation.
    """
    if delta is not None:
        check_delta(delta)
    if not 0 < seconds < math.inf or (cases is not None and cases < 1):
        raise InputError("the audit needs a positive, finite number of seconds and of cases")
    entries = [as_entry(choice) for choice in (bound, aggregator, loss) if choice is not None]
    plugins = [*plugins, *(entry["name"] for entry in entries if isinstance(entry["name"], type))]
    registry = registry_with(plugins)
    bounds = components(registry.bounds, [as_entry(bound)])
    rules = _choices(registry.aggregators, aggregator)
    for named in (*bounds, *(rules if aggregator else ())):
        if named.depends_on == "chance":
            raise InputError(
                f"{named.name} may depend on chance, so its outcomes cannot be enumerated; if it "
                'draws no random numbers, declare depends_on="counts" or "order"'
            )
    fixed = {name_in(entry): entry | {"name": name_in(entry)} for entry in entries[1:]}
    deltas = DELTAS if delta is None else (delta,)
    losses = _choices(registry.losses, loss)
    proposals = Proposals(bounds, losses, deltas, fixed, registry.defaults, stream(seed, "audit"))

    def measure(case: Case) -> dict[str, Any]:
        results = run(case.study(), plugins=plugins, jobs=1)
        return results.bounds.row(0, named=True)

    roster = Roster(rules, registry.defaults["audit_aggregators"])
    search = Climb(proposals, roster, lambda case: measure(case)["status"] == "failed")
    with using_threads(1), np.errstate(all="ignore"):
        worst = search.run(seconds, cases or math.inf)
    return Audit(worst, measure(worst), search.coverage)


def _choices(catalogue: Catalogue[Kind], entry: Choice | None) -> list[Kind]:
    """The variants of the entry, or else all that can be made without parameters."""
    if entry is not None:
        return components(catalogue, [as_entry(entry)])
    return [kind() for kind in catalogue if not kind.needs_parameters()]
