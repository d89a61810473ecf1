import matplotlib
import numpy as np
import pytest
import shap

from opticom import OpticomClassifier

matplotlib.use("agg")


def draw_all(explanation):
    """Returns the labels of the first row's waterfall."""
    labels = []
    matplotlib.pyplot.close("all")
    for plot, part in [
        (shap.plots.waterfall, explanation[0]),
        (shap.plots.beeswarm, explanation),
        (shap.plots.bar, explanation),
        (shap.plots.scatter, explanation[:, "area"]),
        (shap.plots.scatter, explanation[:, "town"]),
        (shap.plots.heatmap, explanation[:50]),
    ]:
        plot(part, show=False)
        labels.append([label.get_text() for label in matplotlib.pyplot.gcf().axes[0].get_yticklabels()])
        matplotlib.pyplot.close("all")
    return labels[0]


def test_a_regression_adds_up_and_shows_its_cells_as_written(houses, priced):
    X = houses[0]
    explanation = priced.shap_explanation(X)
    np.testing.assert_allclose(explanation.values.sum(axis=1) + explanation.base_values, priced.predict(X))
    assert explanation.feature_names == list(X.columns)
    labels = draw_all(explanation)
    assert f"{X.grade[0]} = grade" in labels
    assert any(label.startswith(f"{X.sold[0]:%Y-%m-%d}") for label in labels)


@pytest.mark.parametrize("edges", [[350], [280, 420]])
def test_a_classifier_explains_its_log_odds(houses, edges):
    X, y = houses
    model = OpticomClassifier(effort="fast").fit(X, np.array(["a", "b", "c"])[np.digitize(y, edges)])
    explanation = model.shap_explanation(X)
    total = explanation.values.sum(axis=1) + explanation.base_values
    np.testing.assert_allclose(total, model.decision_function(X), atol=1e-9)
    draw_all(explanation if len(edges) == 1 else explanation[:, :, "b"])
