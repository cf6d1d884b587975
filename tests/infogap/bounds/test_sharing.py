"""What a study remembers, or shares with one that it was made from, changes no answer."""

from itertools import permutations

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from infogap import Study, Uncertainty
from infogap.datasets import load_cpu
from knn import KNNRegressor
from knn.shortlist import Sieve

random = np.random.default_rng(0)
X = random.random((300, 3)).round(2)
y = X.sum(axis=1) + random.normal(0, 0.1, 300)

RADII = [
    Uncertainty(0.1, 0.1),
    Uncertainty([3, 0, 1]),
    Uncertainty(0, 1, test_x=1),
    Uncertainty("50%", "5%"),
]
MODELS = [
    KNNRegressor(3),
    make_pipeline(PCA(2), KNeighborsRegressor(3)),
    make_pipeline(QuantileTransformer(n_quantiles=20), KNNRegressor(3)),
]


@pytest.fixture(params=["index", "tree"])
def search(request, monkeypatch):
    monkeypatch.setattr(Sieve, "_crowd", lambda *_: {"index": None, "tree": 1}[request.param])
    monkeypatch.setattr("infogap._bounds.problem.COMPARED_CELLS", 400)


@pytest.mark.usefixtures("search")
@pytest.mark.parametrize("model", MODELS)
def test_other_radii_and_rows_give_what_a_new_study_gives(model):
    studies, rows = [Study(model, X, y, uncertainty=radii) for radii in RADII], np.arange(5, 90)
    expected = {alpha: [study.errors(alpha)[rows] for study in studies] for alpha in (0.01, 0.1)}
    for old, new in permutations(range(len(RADII)), 2):
        other = studies[old].replace(uncertainty=RADII[new], rows=rows)
        for alpha, errors in expected.items():
            assert (other.errors(alpha) == errors[new]).all()


def test_another_metric_gets_a_search_of_its_own():
    model = KNNRegressor(3, metric="chebyshev")
    other = Study(KNNRegressor(3), X, y).replace(model=model)
    assert (other.errors(0.02) == Study(model, X, y).errors(0.02)).all()


def test_remembered_errors_depend_on_the_effort_and_are_not_the_callers_to_change():
    study = Study(KNNRegressor(3), *load_cpu(), rows=range(20), bounds="tight", effort=0)
    before = study.loss(0.02)
    study.errors(0.02)[:] = 0
    assert study.loss(0.02) == before
    assert study.replace(effort=0.3).loss(0.02).hi < before.hi
