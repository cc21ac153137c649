"""The trees of a random forest."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveInt

from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.extras import require
from aggbench_plugins.dictionaries._fitting import Count, standardiser


class Forest(Dictionary):
    """The trees of one scikit-learn random forest, so that their even mixture is the forest."""

    name = "forest"

    trees: Count = 50
    depth: PositiveInt | None = None
    leaf: PositiveInt = 5
    """The fewest training rows in a leaf."""
    feature_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share of the features that each split chooses from."""

    def members(self, context: Context) -> dict[str, Member]:
        require("the dictionary 'forest'", "sklearn")
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        forest = (RandomForestClassifier if context.classes else RandomForestRegressor)(
            self.trees,
            max_depth=self.depth,
            min_samples_leaf=self.leaf,
            max_features=self.feature_share,
        )
        # Trees take values within 1e-7 of each other for equal, whatever their units.
        standardise = standardiser(context)
        features, target = context.training()
        level, spread = (0, 1) if context.classes else (target.mean(), target.std() or 1)
        forest.set_params(random_state=int(context.rng.integers(2**31)))
        forest.fit(standardise(features), (target - level) / spread)

        def member(tree: Any) -> Member:
            if context.classes is None:
                return lambda rows: level + spread * tree.predict(standardise(rows))
            # A tree numbers only the classes that its forest saw.
            columns = np.eye(context.classes)[forest.classes_.astype(np.intp)]
            return lambda rows: tree.predict_proba(standardise(rows)) @ columns

        return {f"tree {k}": member(tree) for k, tree in enumerate(forest.estimators_, 1)}
