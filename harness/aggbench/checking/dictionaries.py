"""The promises of a dictionary."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aggbench.arrays import Floats, read_only
from aggbench.checking.promise import expect_same
from aggbench.contracts.dataset import Examples
from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.contracts.loss import Loss
from aggbench.errors import InputError
from aggbench.problems.members import as_column, named_members
from aggbench.registry.loading import Registry

_FEATURES = 3


@dataclass(frozen=True)
class Trial:
    """A dictionary on example features, of which the first is 0 or 1."""

    dictionary: Dictionary
    loss: Loss
    classes: int | None

    @cached_property
    def members(self) -> dict[str, Member]:
        """The members, made once."""
        return self.make()

    def make(self) -> dict[str, Member]:
        """The members, made anew under a fixed seed."""
        training, rng = self.examples(80, seed=0), np.random.default_rng(0)
        span = np.repeat([[0.0], [1.0]], _FEATURES, axis=1)
        context = Context(
            _FEATURES, self.classes, (0.0, 1.0), self.loss, rng, span, lambda: training
        )
        return named_members(self.dictionary.members(context), context)

    def examples(self, rows: int, seed: int) -> Examples:
        """Features in [0, 1], and a target that follows them."""
        rng = np.random.default_rng(seed)
        features = rng.random((rows, _FEATURES))
        features[:, 0] = features[:, 0].round()
        target = (features.sum(axis=1) + rng.random(rows)) / (_FEATURES + 1)
        return Examples(read_only(features), read_only(target.round() if self.classes else target))

    def predict(self, members: dict[str, Member], rows: int = 20) -> Floats:
        """The members' predictions for the first of some fixed rows: (M, rows)."""
        features = self.examples(20, seed=1).features[:rows]
        return np.array(
            [
                as_column(name, member(features), rows, self.classes, self.loss)
                for name, member in members.items()
            ]
        )


def trials(dictionary: Dictionary, registry: Registry) -> Iterator[Trial]:
    """A regression problem or, for a dictionary that refuses that, a binary one."""
    trial = Trial(dictionary, registry.default_loss("number"), None)
    try:
        trial.predict(trial.members)
    except (InputError, ValueError):
        trial = Trial(dictionary, registry.default_loss("probability"), 2)
    yield trial


def gives_valid_predictions(trial: Trial) -> None:
    """Every member gives one finite prediction per row."""
    trial.predict(trial.members)


def is_deterministic(trial: Trial) -> None:
    """One seed gives one dictionary."""
    message = "two dictionaries from one seed differ; draw only from `context.rng`"
    expect_same(trial.predict(trial.members), trial.predict(trial.make()), message, 1e-9)


def batch_equals_single(trial: Trial) -> None:
    """A prediction depends on its own row alone. Covers one row."""
    mend = "fit what a member needs on `context.training()`, not on the features it is given"
    message = f"a prediction changes with the other rows; {mend}"
    expect_same(trial.predict(trial.members)[:, :1], trial.predict(trial.members, 1), message)


CHECKS: tuple[Callable[[Trial], None], ...] = (
    gives_valid_predictions,
    is_deterministic,
    batch_equals_single,
)
