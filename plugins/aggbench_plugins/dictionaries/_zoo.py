"""The zoo's models."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any

from numpy.typing import ArrayLike
from sklearn import ensemble, linear_model, neighbors, neural_network, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from threadpoolctl import ThreadpoolController

from aggbench.arrays import Floats
from aggbench.contracts.dictionary import Context, Member
from aggbench.problems.estimators import estimator_member


def models(classify: bool, rows: int, features: int, seed: int) -> Iterator[tuple[str, Any]]:
    """Unfitted models by name. Features and numbers are standardised, so units do not matter."""
    for name, *steps in _recipes(classify, rows, features):
        for step in steps:
            if "random_state" in step.get_params():
                step.set_params(random_state=seed)
        model = make_pipeline(StandardScaler(), *steps)
        if not classify:
            model = TransformedTargetRegressor(model, transformer=StandardScaler())
        yield name, model


def _recipes(classify: bool, rows: int, features: int) -> Iterator[tuple[Any, ...]]:
    def model(module: Any, family: str, **settings: Any) -> Any:
        return getattr(module, family + ("Classifier" if classify else "Regressor"))(**settings)

    def linear(penalty: float) -> Any:
        if classify:
            return linear_model.LogisticRegression(C=1 / penalty, max_iter=200)
        return linear_model.Ridge(alpha=penalty)

    for penalty in (0.1, 10, 100, 1000):
        yield f"linear, penalty {penalty}", linear(penalty)
    yield "splines", SplineTransformer(n_knots=4, degree=2), linear(1)
    if classify:
        yield "naive Bayes", GaussianNB(var_smoothing=0.1)
    else:
        yield "lasso", linear_model.Lasso(alpha=0.02)
    for count in (3, 10, 30, 100):
        yield f"{count} neighbours", model(neighbors, "KNeighbors", n_neighbors=min(count, rows))
    for depth in (2, 4, 7, 12):
        settings = {"max_depth": depth, "min_samples_leaf": 5}
        yield f"tree, depth {depth}", model(tree, "DecisionTree", **settings)
    for name, family in (("random forest", "RandomForest"), ("extra trees", "ExtraTrees")):
        for leaf, share in ((1, 0.3), (5, 0.5), (20, 0.3)):
            forest = model(
                ensemble, family, n_estimators=50, min_samples_leaf=leaf, max_features=share
            )
            yield f"{name}, leaf {leaf}", forest
    for leaves, rate in ((2, 0.3), (4, 0.1), (8, 0.05), (8, 0.2), (24, 0.1)):
        boosting = model(
            ensemble,
            "HistGradientBoosting",
            max_leaf_nodes=leaves,
            learning_rate=rate,
            max_iter=60,
            l2_regularization=1.0,
            early_stopping=False,
        )
        yield f"boosting, {leaves} leaves, rate {rate}", boosting
    for gamma in (0.1, 0.5, 2):
        kernel = Nystroem(gamma=gamma / features, n_components=min(200, rows))
        yield f"kernel, gamma {gamma}", kernel, linear(0.1)
    for layers in ((32,), (64, 32)):
        network = model(
            neural_network,
            "MLP",
            hidden_layer_sizes=layers,
            alpha=0.3,
            learning_rate_init=0.005,
            max_iter=40,
        )
        yield f"network {'x'.join(map(str, layers))}", network


def quiet_member(model: Any, context: Context) -> Member:
    """The model on one thread, so that its predictions do not depend on the number of cores."""
    member = estimator_member(model, context)

    def predict(features: Floats) -> ArrayLike:
        with warnings.catch_warnings(), _thread_pools().limit(limits=1):
            # The cap on iterations is part of a member's definition.
            warnings.simplefilter("ignore", ConvergenceWarning)
            return member(features)

    return predict


_thread_pools = cache(ThreadpoolController)
