"""Contributions in the form that the package shap draws."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from opticom._frames import Floats


def explanation(
    heads: list[Floats], outputs: list[str], inputs: list[dict[str, Any]], cells: Floats, labels: list[list[str] | None]
) -> Any:
    """Each of the `heads` has a column for each input and then the baseline. `cells` are coded as for an export."""
    try:
        import shap
    except ImportError as error:
        raise ImportError('shap_explanation needs shap: pip install "opticom[shap]"') from error
    values = heads[0] if len(heads) == 1 else np.stack(heads, axis=-1)
    shown = cells.astype(object)
    for position, (entry, known) in enumerate(zip(inputs, labels, strict=True)):
        shown[:, position] = _as_written(cells[:, position], known, bool(entry.get("time")))
    return shap.Explanation(
        values[:, :-1],
        base_values=values[:, -1],
        data=cells,
        display_data=shown,
        feature_names=[entry["name"] for entry in inputs],
        output_names=outputs if len(heads) > 1 else None,
    )


def _as_written(cells: Floats, labels: list[str] | None, is_time: bool) -> NDArray[Any]:
    if labels is not None:
        names = np.array([*labels, "(missing)", "(unseen)"], dtype=object)
        return names[np.where(np.isnan(cells), len(labels), cells).astype(np.int64)]
    return np.datetime_as_string(cells.astype("datetime64[s]"), unit="auto") if is_time else cells
