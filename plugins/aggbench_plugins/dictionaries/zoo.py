"""Thirty scikit-learn models."""

from pydantic import Field

from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.extras import require
from aggbench_plugins.dictionaries._fitting import varied_training


class Zoo(Dictionary):
    """Thirty scikit-learn models: linear, neighbours, trees, forests, boosting, kernels, networks.

    Their predictions are kept in the user's cache folder unless `cache` is false.
    """

    name = "zoo"

    cache: bool = Field(default=True, examples=[False])

    def members(self, context: Context) -> dict[str, Member]:
        require("the dictionary 'zoo'", "sklearn")
        from aggbench_plugins.dictionaries._cache import PredictionCache
        from aggbench_plugins.dictionaries._zoo import models, quiet_member

        rows = len(varied_training(context, self.name).target)
        seed = int(context.rng.integers(2**31))
        cache, members = PredictionCache(context), {}
        for name, model in models(context.classes is not None, rows, context.features, seed):
            member = quiet_member(model, context)
            members[name] = cache.around(member, model) if self.cache else member
        return members
