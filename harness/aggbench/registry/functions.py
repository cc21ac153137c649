"""Decorators that make one short function a whole plugin."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, get_type_hints, overload

import numpy as np
from pydantic import create_model

from aggbench.contracts.aggregator import Aggregator
from aggbench.contracts.bound import Bound, BoundValue
from aggbench.contracts.dataset import Dataset, Population
from aggbench.contracts.dictionary import Dictionary
from aggbench.contracts.loss import Loss
from aggbench.errors import InputError, listing, unknown
from aggbench.registry.catalogue import Kind

Function = Callable[..., Any]


@dataclass(frozen=True)
class Decorator(Generic[Kind]):
    """Turns a function into a subclass of `base` whose `method` calls it.

    The function names the arguments that it wants from `supplies`. Its other arguments become
    typed parameters. Keywords given to the decorator set the class's declarations.
    """

    base: type[Kind]
    method: str
    supplies: Mapping[str, Function]
    """For each name, how to get its value from the method's arguments."""
    convert: Function = lambda answer: answer
    methods: tuple[str, ...] = field(default=())
    """Further methods that the decorator takes, each as a function or as its constant answer."""

    @overload
    def __call__(self, function: Function, /) -> type[Kind]: ...
    @overload
    def __call__(self, /, **declarations: Any) -> Callable[[Function], type[Kind]]: ...

    def __call__(self, function: Function | None = None, /, **declarations: Any) -> Any:
        if function is None:
            return lambda function: self._build(function, declarations)
        return self._build(function, declarations)

    def _build(self, function: Function, declarations: Mapping[str, Any]) -> type[Kind]:
        if not inspect.isfunction(function):
            raise InputError(f'decorate a function; a name is given as name="{function}"')
        arguments = inspect.signature(function).parameters
        wanted = {name: get for name, get in self.supplies.items() if name in arguments}
        fields = self._fields(function, [arguments[key] for key in arguments if key not in wanted])
        names, convert = tuple(fields), self.convert

        def method(component: Kind, *given: Any) -> Any:
            supplied = {name: get(*given) for name, get in wanted.items()}
            return convert(function(**supplied, **{key: getattr(component, key) for key in names}))

        namespace = {self.method: method, "__qualname__": function.__qualname__}
        namespace |= self._declared({"name": function.__name__, **declarations})
        made = type(self.base)(  # type: ignore[misc]
            function.__name__,
            (create_model(f"{function.__name__}_parameters", __base__=self.base, **fields),),
            namespace | {"__module__": function.__module__, "__doc__": function.__doc__},
        )
        made.function = staticmethod(function)
        return made  # type: ignore[no-any-return]

    def _fields(self, function: Function, arguments: list[inspect.Parameter]) -> dict[str, Any]:
        fields = {}
        for argument in arguments:
            required = argument.default is argument.empty
            if (required and argument.annotation is argument.empty) or hasattr(
                self.base, argument.name
            ):
                raise InputError(
                    f"{function.__name__}: the argument {argument.name!r} is none of "
                    f"{listing(self.supplies)}; a parameter needs a type or a default, and a name "
                    f"that aggbench.{self.base.__name__} does not use"
                )
            if argument.annotation is argument.empty:
                kind = _type_of(argument.default)
            else:
                kind = get_type_hints(function, include_extras=True)[argument.name]
            fields[argument.name] = (kind, ... if required else argument.default)
        return fields

    def _declared(self, declarations: Mapping[str, Any]) -> dict[str, Any]:
        namespace = {}
        for key, value in declarations.items():
            if key in self.methods:
                answer = value if callable(value) else lambda *_, constant=value: constant
                namespace[key] = staticmethod(answer)
            elif key in self.base.__class_vars__:
                namespace[key] = value
            else:
                raise unknown("declaration", key, [*self.base.__class_vars__, *self.methods])
        return namespace


def _type_of(default: object) -> Any:
    if isinstance(default, list | tuple):
        return tuple[Any, ...]
    return Any if default is None else type(default)


def _as_population(answer: Any) -> Population:
    return Population(*answer) if isinstance(answer, tuple) else answer


def _as_bound(answer: Any) -> BoundValue:
    if isinstance(answer, Mapping):
        return BoundValue.sum_of(**answer)
    return answer if isinstance(answer, BoundValue) else BoundValue(answer)


aggregator = Decorator(
    Aggregator,
    "fit",
    {
        "sample": lambda sample: sample,
        "predictions": lambda sample: sample.predictions,
        "target": lambda sample: sample.target,
        "losses": lambda sample: sample.losses,
        "rng": lambda sample: sample.rng,
    },
)
"""A rule for one sample, which returns weights, a `Fit`, or (`output="custom"`) a predictor."""

dictionary = Decorator(Dictionary, "members", {"context": lambda context: context})
"""Returns a list or a dict of functions of the features, or of scikit-learn estimators."""

dataset = Decorator(
    Dataset, "population", {"n": lambda n, rng: n, "rng": lambda n, rng: rng}, _as_population
)
"""Returns a `Population`, or just (features, target)."""

loss = Decorator(
    Loss,
    "values",
    {
        "predictions": lambda predictions, target: predictions,
        "target": lambda predictions, target: target,
    },
    lambda answer: np.asarray(answer, dtype=np.float64),
    ("range", "exp_concavity", "gradient"),
)
"""Returns the loss of each prediction, from predictions (rows, J) and a target (rows, 1)."""

bound = Decorator(Bound, "evaluate", {"evidence": lambda evidence: evidence}, _as_bound)
"""Returns the bound (one number, or one per sample), or a dict of terms that add up to it."""
