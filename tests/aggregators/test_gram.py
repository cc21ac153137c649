import numpy as np
import pytest

from aggbench.contracts import gram


@pytest.mark.parametrize("wide_vectors", [False, True])
@pytest.mark.parametrize("members", [32, 33, 34, 35, 37])
def test_a_tall_tables_gram_matrix_is_the_same_on_any_processor(monkeypatch, wide_vectors, members):
    monkeypatch.setattr(gram, "_has_wide_vectors", lambda: wide_vectors)
    rng = np.random.default_rng(members)
    values, target = rng.normal(size=(17_001, members)), rng.normal(size=17_001)
    weights, errors = rng.integers(3, size=17_001).astype(float), values - target[:, None]
    expected = np.einsum("i,ij,ik->jk", weights, errors, errors)
    assert gram.weighted_gram(values, weights, target) == pytest.approx(expected, rel=1e-12)
