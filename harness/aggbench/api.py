"""The public names, which `aggbench` itself hands out."""

from aggbench.auditor.search import audit
from aggbench.checking.running import check
from aggbench.contracts import assumptions
from aggbench.contracts.aggregator import Aggregator, AggregatorWithPrior
from aggbench.contracts.bound import Bound, BoundValue, Claim, Evidence, HeldOutBound
from aggbench.contracts.dataset import Dataset, Examples, Population
from aggbench.contracts.dictionary import Context, Dictionary
from aggbench.contracts.fit import Fit, Fits
from aggbench.contracts.loss import Loss
from aggbench.contracts.online import History, Memory, RegretBound
from aggbench.contracts.samples import Sample, Samples
from aggbench.contracts.setting import Setting
from aggbench.deploy.fitting import fit
from aggbench.deploy.model import Model
from aggbench.deploy.model_file import load_model
from aggbench.errors import InputError, NotApplicable
from aggbench.forecasting.starting import online
from aggbench.forecasting.state import OnlineState, Track
from aggbench.forecasting.state_file import load_state
from aggbench.registry.functions import aggregator, bound, dataset, dictionary, loss
from aggbench.registry.hookspecs import hookimpl
from aggbench.replaying import replay
from aggbench.results import Results, load
from aggbench.rounds.rule import OnlineAggregator
from aggbench.runner import run
from aggbench.study.spec import Study
from aggbench.tracking.benchmarking import time_aggregator
from aggbench.tracking.gate import compare

__all__ = [
    "Aggregator",
    "AggregatorWithPrior",
    "Bound",
    "BoundValue",
    "Claim",
    "Context",
    "Dataset",
    "Dictionary",
    "Evidence",
    "Examples",
    "Fit",
    "Fits",
    "HeldOutBound",
    "History",
    "InputError",
    "Loss",
    "Memory",
    "Model",
    "NotApplicable",
    "OnlineAggregator",
    "OnlineState",
    "Population",
    "RegretBound",
    "Results",
    "Sample",
    "Samples",
    "Setting",
    "Study",
    "Track",
    "aggregator",
    "assumptions",
    "audit",
    "bound",
    "check",
    "compare",
    "dataset",
    "dictionary",
    "fit",
    "hookimpl",
    "load",
    "load_model",
    "load_state",
    "loss",
    "online",
    "replay",
    "run",
    "time_aggregator",
]
