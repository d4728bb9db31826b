"""What every estimator does with a `Relation`."""

import numpy as np
import pandas as pd
import pytest

from evoclust import SMCR, Relation

POINTS = np.random.default_rng(0).normal(size=(20, 3))


def test_a_refit_on_a_relation_forgets_the_earlier_features():
    model = SMCR(generations=0).fit(pd.DataFrame(POINTS, columns=list("abc")))
    model.fit(Relation(POINTS[:, :2]))
    assert model.n_features_in_ == 2
    assert not hasattr(model, "feature_names_in_")


def test_a_metric_that_contradicts_a_relation_is_refused():
    SMCR(generations=0, metric="cosine").fit(Relation(POINTS, "cosine"))
    with pytest.raises(ValueError, match="metric='cosine' contradicts the Relation's 'euclidean'"):
        SMCR(metric="cosine").fit(Relation(POINTS))
