"""The features themselves as members."""

from pydantic import PositiveFloat

from aggbench.contracts.dictionary import Context, Dictionary, Member
from aggbench.errors import InputError


class Coordinates(Dictionary):
    """Each feature times `radius` and -`radius`: mixtures are the linear models of that l1 norm."""

    name = "coordinates"

    radius: PositiveFloat = 1.0

    def members(self, context: Context) -> dict[str, Member]:
        if context.loss.predicts not in ("number", "score"):
            raise InputError(
                "the members of 'coordinates' are features, which are neither probabilities nor "
                "labels; use 'ridge', or a loss on numbers or scores"
            )
        return {
            f"{sign}x{feature + 1}": _multiple(feature, slope)
            for feature in range(context.features)
            for sign, slope in (("plus ", self.radius), ("minus ", -self.radius))
        }


def _multiple(feature: int, slope: float) -> Member:
    return lambda features: slope * features[:, feature]
