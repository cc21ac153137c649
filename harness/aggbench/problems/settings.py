"""What a rule may know of a table in advance."""

from dataclasses import replace

from aggbench.arrays import Interval
from aggbench.contracts.rows import Rows
from aggbench.contracts.setting import Setting
from aggbench.contracts.table import PredictionTable


def declared_setting(
    table: PredictionTable, rows: Rows, value_range: Interval | None, n: int
) -> Setting:
    """The setting of n rows like the table's, whose observed range is not a known range."""
    class_axis = rows.predictions.ndim == 3
    if value_range is None and rows.loss.predicts in ("probability", "label"):
        value_range = (0.0, 1.0)
    loss_range = rows.loss.range(value_range, class_axis)
    return Setting(rows.loss, table.members, n, class_axis, value_range, loss_range)


def table_setting(
    table: PredictionTable, rows: Rows, value_range: Interval | None, n: int
) -> Setting:
    """The declared setting, with the reason why the table's rows are not i.i.d. if there is one."""
    setting = declared_setting(table, rows, value_range, n)
    if table.times is not None:
        why = "the rows have dates, so they may depend on each other"
    elif table.groups is not None:
        why = "the rows come in groups"
    elif table.weights is not None:
        why = "the rows have weights"
    else:
        return setting
    return replace(setting, not_iid=why, row_weights=table.weights is not None)
