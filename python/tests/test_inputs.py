import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from opticom import OpticomRegressor, load


def unaligned(X):
    copy = np.zeros(X.nbytes + 1, np.uint8)[1:].view(np.float64).reshape(X.shape)
    copy[:] = X
    return copy


def chunked(X):
    return pa.concat_tables(pa.Table.from_pandas(X).slice(start, 250) for start in range(0, len(X), 250))


ARRAYS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda X: X.astype(">f8"),
    "unaligned": unaligned,
    "long double": lambda X: X.astype(np.longdouble),
    "objects": lambda X: X.astype(object),
    "lists": np.ndarray.tolist,
    "unnamed frame": pd.DataFrame,
    "named frame": lambda X: pl.DataFrame(X, schema=list("abcd")),
}
FRAMES = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "arrow with an index": lambda X: pa.Table.from_pandas(X, preserve_index=True),
    "arrow in chunks": chunked,
    "arrow stream": lambda X: chunked(X).to_reader(),
    "pandas nullable": pd.DataFrame.convert_dtypes,
    "pandas on arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "pandas objects": lambda X: X.astype(object),
    "pandas zoned": lambda X: X.assign(sold=X.sold.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
}


@pytest.mark.parametrize("form", ARRAYS)
def test_every_array_gives_the_same_bits(numbers, fitted, form):
    X, y = numbers
    expected = fitted.predict(X)
    assert_array_equal(fitted.predict(ARRAYS[form](X)), expected)
    assert_array_equal(OpticomRegressor(effort="fast").fit(ARRAYS[form](X), y).predict(X), expected)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16, np.float32])
def test_every_real_type(numbers, fitted, dtype):
    X = (1.5 * numbers[0]).astype(dtype)
    assert_array_equal(fitted.predict(X), fitted.predict(X.astype(float)))


@pytest.mark.parametrize("form", FRAMES)
def test_every_frame_gives_the_same_bits(houses, priced, form):
    X, y = houses
    expected = priced.predict(X)
    assert_array_equal(priced.predict(FRAMES[form](X)), expected)
    assert_array_equal(OpticomRegressor(effort="fast").fit(FRAMES[form](X), y).predict(X), expected)


def test_every_kind_of_column_is_learned(priced):
    kinds = {entry["name"]: "time" if entry.get("time") else entry["kind"] for entry in priced.report_["inputs"]}
    assert list(kinds.values()) == ["numeric", "numeric", "numeric", "categorical", "categorical", "time"]
    assert priced.feature_importances_.min() > 0.002


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_columns_are_found_by_name(houses, priced, form):
    X, _ = houses
    other = X.assign(tags=[["a"]] * len(X)).iloc[:, ::-1]
    assert_array_equal(priced.predict(form(other)), priced.predict(X))
    assert_array_equal(priced.predict(form(X.rename(columns=str.upper))), priced.predict(X))
    with pytest.raises(ValueError, match='no column "town"'):
        priced.predict(form(X.drop(columns="town")))


def test_labels_are_found_by_text_and_not_by_code(houses, priced):
    X, _ = houses
    recoded = X.assign(grade=X.grade.cat.set_categories(["new", "high", "low", "mid"]))
    assert_array_equal(priced.predict(recoded), priced.predict(X))
    assert np.isfinite(priced.predict(X.assign(town="Ulm"))).all()


def test_one_row_and_no_row(numbers, fitted, houses, priced):
    for X, model in [(numbers[0], fitted), (houses[0], priced)]:
        assert_allclose([model.predict(X[row : row + 1])[0] for row in range(20)], model.predict(X)[:20], rtol=1e-12)
        assert model.predict(X[:0]).shape == (0,)
        assert model.contributions(X[:0]).shape == (0, X.shape[1] + 1)


@pytest.mark.parametrize("chosen", [[0], ["x0"], [True, False], np.array([0]), -2])
def test_numbers_as_labels(chosen):
    X = np.c_[np.arange(200) % 5 * 10, np.linspace(0, 1, 200)]
    model = OpticomRegressor(effort="fast", categorical=chosen).fit(X, X[:, 0] % 20 + X[:, 1])
    assert model.report_["inputs"][0]["labels"] == ["0", "10", "20", "30", "40"]
    assert model.predict(np.array([[30.0, 0.5]])) == pytest.approx(10.5, abs=0.2)


def test_mixed_lists_masks_and_decimals(numbers, fitted):
    rows = [[row % 7 + 0.5, "ab"[row % 2]] for row in range(140)]
    model = OpticomRegressor(effort="fast").fit(rows, [x + 10 * (label == "b") for x, label in rows])
    assert model.predict([[3.5, "b"]]) == pytest.approx(13.5, abs=0.2)
    X = numbers[0][:9]
    assert_array_equal(fitted.predict(np.ma.masked_less(X, 0.2)), fitted.predict(np.where(X < 0.2, np.nan, X)))
    assert_array_equal(fitted.predict(pd.DataFrame(X).map(Decimal)), fitted.predict(X))


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, pd.DataFrame])
def test_doubles_are_not_copied(fitted, form):
    X = form(np.random.default_rng(0).uniform(size=(50_000, 4)))
    tracemalloc.start()
    fitted.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(X)


def test_a_skipped_column_keeps_its_place(numbers, tmp_path):
    X, y = numbers
    X = np.c_[np.array([f"row {i}" for i in range(len(X))], dtype=object), X]
    with pytest.warns(UserWarning, match="'x0' is not an input: identifier"):
        model = OpticomRegressor(effort="fast").fit(X, y)
    model.save(tmp_path / "m.opticom")
    for model in model, load(tmp_path / "m.opticom"):  # noqa: B020
        assert model.feature_importances_[0] == 0 < model.feature_importances_[1]
        assert np.median(model.gradient(X), axis=0)[:2] == pytest.approx([0, 3], abs=0.2)
        assert_allclose(model.contributions(X).sum(axis=1), model.predict(X))


def test_rows_without_a_target_are_dropped_aloud(numbers):
    X, y = numbers
    with pytest.warns(UserWarning, match="without a target were dropped: 3"):
        model = OpticomRegressor(effort="fast").fit(X, pd.Series(y, dtype="Float64").mask(np.arange(len(y)) < 3))
    assert model.report_["rows"] == len(y) - 3


def test_wrong_data_is_named(numbers, fitted, houses, priced):
    (X, y), (frame, price), model = numbers, houses, OpticomRegressor()
    infinite = np.where(np.arange(4) == 2, np.inf, X)
    for call, message in [
        (lambda: model.fit(infinite, y), '"x2": the value is infinite'),
        (lambda: fitted.predict(infinite), '"x2": the value is infinite'),
        (lambda: fitted.predict(infinite[:1]), '"x2": the value is infinite'),
        (lambda: fitted.predict(X[:1, :3]), "X has 3 features"),
        (lambda: model.fit(X, y[1:]), "y has 799 rows, but X has 800"),
        (lambda: model.fit(X, y, sample_weight=-y), "a weight cannot be negative"),
        (lambda: model.fit(X, y, groups=[1, 2]), "groups has 2 rows"),
        (lambda: model.fit(X, y.astype(str)), "y must hold real numbers"),
        (lambda: model.fit(frame.assign(price=price), price), "X holds the target 'price'"),
        (lambda: model.fit(frame[["area", "area"]], price), 'more than one column is named "area"'),
        (lambda: priced.predict(frame.assign(area="large")), 'row 1, column "area": "large" is not a number'),
        (lambda: model.fit(pl.DataFrame({"a": [[1], [2]]}), [1, 2]), 'column "a": values of type'),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_masked_targets_are_missing(numbers):
    X, y = numbers
    masked = np.ma.masked_array(np.where(X[:, 3] < 0.2, 77, y), X[:, 3] < 0.2)
    with pytest.warns(UserWarning, match="without a target"):
        models = [OpticomRegressor(effort="fast").fit(X, target) for target in (masked, masked.filled(np.nan))]
    assert_array_equal(models[0].predict(X), models[1].predict(X))
    with pytest.raises(ValueError, match="the weight is missing"):
        OpticomRegressor().fit(X, y, sample_weight=np.ma.masked_less(X[:, 3], 0.2))


def arrow_backed(values, kind=None):
    return pd.arrays.ArrowExtensionArray(pa.array(values, kind, from_pandas=True))


def test_arrow_backed_columns_have_their_types(houses):
    X, y = houses
    plain = X.assign(rooms=X.rooms.astype("category"), sold=X.sold.dt.normalize().mask(X.area.isna()))
    backed = plain.assign(
        rooms=arrow_backed(pa.array(X.rooms).dictionary_encode()),
        sold=arrow_backed(pa.array(plain.sold).cast(pa.date32())),
        town=arrow_backed(X.town.tolist(), pa.string_view()),
    )
    first, second = (OpticomRegressor(effort="fast").fit(frame, y) for frame in (plain, backed))
    assert first.report_["inputs"] == second.report_["inputs"]
    assert_array_equal(first.predict(backed), second.predict(plain))


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="NumPy 2 has it")
def test_strings_of_any_length(houses):
    X, y = houses[0][["area", "grade"]].astype(object).to_numpy(), houses[1]
    strings = np.where(pd.isna(X), None, X.astype(str)).astype(np.dtypes.StringDType(na_object=None))
    first, second = (OpticomRegressor(effort="fast").fit(rows, y) for rows in (X, strings))
    assert_array_equal(first.predict(X), second.predict(strings))


def test_a_column_of_nulls(houses, priced):
    X = pl.from_pandas(houses[0])
    assert_array_equal(priced.predict(X.with_columns(area=None)), priced.predict(houses[0].assign(area=np.nan)))
    model = OpticomRegressor(effort="fast").fit(X.with_columns(spare=None), houses[1])
    assert model.report_["inputs"][-1]["missing_share"] == 1


def test_a_unit_is_remembered(numbers):
    X, y = numbers
    model = OpticomRegressor(effort="fast").fit(pd.DataFrame({"mass": [f"{x:.3f} kg" for x in X[:, 0]]}), y)
    assert model.predict(pd.DataFrame({"mass": ["0.5 kg"]})) == model.predict(pd.DataFrame({"mass": [0.5]}))
    with pytest.raises(ValueError, match="500 g"):
        model.predict(pd.DataFrame({"mass": ["500 g"]}))


LABELS = {
    "float32": (np.float32([0.1, 0.2, 0.7]), [0.1, 0.2, 0.7]),
    "long integers": (2**60 + 1024 * np.arange(3), 2.0**60 + 1024 * np.arange(3)),
    "dates": (pd.date_range("2024-03-01", periods=3), ["2024-03-01", "2024-03-02T00:00:00", "3 Mar 2024"]),
    "integers": ([1, 2, 3], [1.0, 2.0, 3.0]),
}


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("order", [1, -1])
def test_labels_match_when_their_type_drifts(kind, order):
    old, new = (pd.DataFrame({"lot": values}) for values in LABELS[kind][::order])
    model = OpticomRegressor(effort="fast", categorical=["lot"]).fit(pd.concat([old] * 30), [5, 1, 9] * 30)
    assert model.predict(new) == pytest.approx([5, 1, 9], abs=0.1)


def test_a_loaded_model_knows_whether_its_columns_had_names(numbers, tmp_path):
    X, y = numbers
    with_id = np.c_[np.array([f"row {i}" for i in range(len(X))], dtype=object), X]
    with pytest.warns(UserWarning, match="is not an input"):
        OpticomRegressor(effort="fast", lags=1).fit(with_id, y).save(tmp_path / "array")
    OpticomRegressor(effort="fast").fit(pd.DataFrame(X).add_prefix("x"), y).save(tmp_path / "frame")
    array, frame = load(tmp_path / "array"), load(tmp_path / "frame")
    assert (array.n_features_in_, hasattr(array, "feature_names_in_")) == (5, False)
    assert list(frame.feature_names_in_) == ["x0", "x1", "x2", "x3"]


def test_a_fit_on_one_row_warns():
    with pytest.warns(UserWarning, match="only repeats its target"):
        assert OpticomRegressor().fit([[1.0]], [2.0]).predict([[5.0]]) == 2
