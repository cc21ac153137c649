"""Prediction tables: several dictionaries from each data set's zoo, and published forecasts."""

import tempfile
import zlib
from pathlib import Path

import numpy as np
import polars as pl

CACHE = Path(tempfile.gettempdir(), "aggbench-auto")


def zoo_of(source, kind, cache, careless):
    """The name, the members' families, their predictions and the target. Zoos are cached."""
    name = f"{source.name.split(':')[1]}-{source.target}" + "-careless" * careless
    if not (path := Path(cache, f"{name}.npz")).exists():
        import zoo

        found, target = zoo.careless_members(source) if careless else zoo.members(source, kind)
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, names=list(found), predictions=np.stack([*found.values()], 1), target=target)
    with np.load(path) as saved:
        names, predictions, target = saved["names"], saved["predictions"], saved["target"]
    return name, np.array([member.split("/")[0] for member in names]), predictions, target


def zoo_tables(source, kind, cache, careless=False):
    """(name, style, predictions, target) for each way to choose members from a zoo."""
    name, families, predictions, target = zoo_of(source, kind, cache, careless)
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    truth = target if predictions.ndim == 2 else np.eye(predictions.shape[2])[target.astype(int)]
    errors = (predictions - truth[:, None]) ** 2
    risks = errors.reshape(*errors.shape[:2], -1).sum(axis=2).mean(axis=0)

    def of(*wanted):
        return np.flatnonzero(np.isin(families, wanted))

    def best_of(*wanted):
        return [of(family)[risks[of(family)].argmin()] for family in wanted]

    models = np.flatnonzero(~np.isin(families, ("bagged", "partial")))
    worse_half = np.argsort(risks)[len(risks) // 2 :]
    styles = {
        "three": best_of("linear", "forest", "boosting"),
        "tuned": best_of("linear", "neighbours", "tree", "forest", "boosting", "kernel", "network"),
        "dozen": rng.choice(models, 12, replace=False),
        "thirty": rng.choice(models, 30, replace=False),
        "all": np.arange(len(risks)),
        "weak": of("linear", "neighbours", "tree") if careless else of("partial", "tree"),
        "one family": of("boosting" if careless else "bagged"),
        "one strong": [risks.argmin(), *rng.choice(worse_half, 9, replace=False)],
        "five": rng.choice(models, 5, replace=False),
    }
    for style, columns in styles.items():
        yield name, style, np.ascontiguousarray(predictions[:, columns]), target


def published_tables(folder):
    """(kind, name, predictions, target) for the published forecasts found in `folder`."""
    if (path := Path(folder, "epf-prices/Forecasts_DE_DNN_LEAR_ensembles.csv")).exists():
        prices = pl.read_csv(path)[:, 1:].to_numpy()
        yield "number", "epf-prices", prices[:, 1:], prices[:, 0]
    if (path := Path(folder, "opera-load/experts.csv")).exists():
        load = pl.read_csv(path.with_name("targets.csv"))["x"].to_numpy()
        yield "number", "opera-load", pl.read_csv(path).to_numpy(), load
    if (path := Path(folder, "covid-hub/example_point.csv")).exists():
        long = pl.read_csv(path, null_values="NA", infer_schema_length=None).drop_nulls("model")
        keys = ["target_type", "location", "target_end_date", "horizon", "observed"]
        wide = long.pivot("model", index=keys, values="predicted").sort(keys)
        for measure in ("Cases", "Deaths"):
            part = wide.filter(target_type=measure)[:, 4:]
            part = part[[c.name for c in part if c.null_count() < len(part)]].drop_nulls()
            counts = part.to_numpy().astype(float)
            yield "number", f"covid-{measure.lower()}", counts[:, 1:], counts[:, 0]
    for size in ("C1", "M1"):
        if (path := Path(folder, f"solar-flares/{size}_flares.csv")).exists():
            flares = pl.read_csv(path, infer_schema_length=None).to_numpy().astype(float)
            yield "binary", f"{size}-flares", flares[:, 1:], flares[:, 0]
