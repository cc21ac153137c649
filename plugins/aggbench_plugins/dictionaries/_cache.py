"""Trained members' predictions on disk. They are plain arrays, so reading one runs no code."""

import hashlib
import inspect
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike

from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Member
from aggbench.errors import InputError
from aggbench.files import cache_folder, write_whole
from aggbench.problems import estimators
from aggbench_plugins.dictionaries._fitting import once


class PredictionCache:
    """One file to a member, named by a digest of all that its predictions depend on."""

    def __init__(self, context: Context) -> None:
        self._folder = cache_folder() / "members"
        self._setting = _digest(
            *context.training(),
            context.classes,
            context.loss.predicts == "score",
            [version(package) for package in ("aggbench", "numpy", "scipy", "scikit-learn")],
            inspect.getsource(estimators),
        )
        self._of = once(_digest)

    def around(self, member: Member, model: Any) -> Member:
        """`member`, which trains `model`, run only where no file holds its answer."""
        recipe = sorted((key, _spelt(value)) for key, value in model.get_params().items())

        def predict(features: Floats) -> ArrayLike:
            path = self._folder / f"{_digest(self._setting, recipe, self._of(features))}.npz"
            # An archive carries a checksum, so a damaged file counts as a missing one.
            with (
                suppress(OSError, ValueError, EOFError, KeyError, BadZipFile),
                path.open("rb") as file,
            ):
                return np.asarray(np.load(file, allow_pickle=False)["predictions"])
            predictions = np.asarray(member(features))
            with suppress(InputError):  # a folder that cannot be written costs only time
                write_whole(path, partial(_save, predictions))
            return predictions

        return predict


def _spelt(value: Any) -> str:
    """A nested model is only named here, because `get_params` lists its parameters as well."""
    if isinstance(value, list | tuple):
        return repr([_spelt(item) for item in value])
    return type(value).__qualname__ if hasattr(value, "get_params") else repr(value)


def _digest(*parts: object) -> str:
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(repr((part.shape, part.dtype)).encode() + part.tobytes())
        else:
            digest.update(repr(part).encode() + b"\0")
    return digest.hexdigest()


def _save(predictions: Floats, path: Path) -> None:
    with path.open("wb") as file:
        np.savez(file, predictions=predictions)
