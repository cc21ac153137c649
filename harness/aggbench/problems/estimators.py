"""Scikit-learn estimators as members."""

from typing import Any

import numpy as np

from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Member
from aggbench.errors import InputError


def estimator_member(estimator: Any, context: Context) -> Member:
    """The estimator's predictions. An unfitted one is copied and trained when first asked."""
    from sklearn.base import is_classifier

    kind, classifies = type(estimator).__name__, is_classifier(estimator)
    if classifies and context.classes is None:
        raise InputError(f"{kind} is a classifier, but the target is a number; use a regressor")
    if not classifies and (context.classes or 0) > 2:
        raise InputError(
            f"{kind} is a regressor, but the target has {context.classes} classes; use a classifier"
        )
    seed = int(context.rng.integers(2**31))

    def predict(features: Floats) -> Floats:
        model = estimator if _is_fitted(estimator) else _trained(estimator, context, seed)
        if classifies:
            return _classify(model, features, context)
        values = np.asarray(model.predict(features), dtype=np.float64).ravel()
        if context.loss.predicts == "number":
            return values
        values = np.clip(values, 0, 1)  # a regression on 0 and 1 estimates P(class 1)
        return np.column_stack([1 - values, values])

    return predict


def _trained(estimator: Any, context: Context, seed: int) -> Any:
    """A copy fitted to the training rows, with `seed` wherever its author gave none."""
    from sklearn.base import clone

    model = clone(estimator)
    unseeded = [
        key
        for key, value in model.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    features, target = context.training()
    # Copies, because some estimators write to their input.
    target = target.astype(np.intp if context.classes else np.float64)
    return model.set_params(**dict.fromkeys(unseeded, seed)).fit(features.copy(), target)


def _is_fitted(estimator: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def _classify(model: Any, features: Floats, context: Context) -> Floats:
    classes = np.arange(context.classes or 0)
    if not set(model.classes_.tolist()) <= set(classes.tolist()):
        raise InputError(
            f"{type(model).__name__} was fitted to the classes {model.classes_.tolist()}, but the "
            f"dataset's are 0 to {classes[-1]}; pass it unfitted"
        )
    if context.loss.predicts == "score" and hasattr(model, "decision_function"):
        return np.asarray(model.decision_function(features), dtype=np.float64)
    if not hasattr(model, "predict_proba"):
        return np.asarray(model.predict(features)[:, None] == classes, dtype=np.float64)
    # A class that the training rows lack has no column of its own.
    probabilities = np.zeros((len(features), len(classes)))
    probabilities[:, model.classes_.astype(np.intp)] = model.predict_proba(features)
    return np.clip(probabilities, 0, 1)  # averages of probabilities can round past 1
