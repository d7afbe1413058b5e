import numpy as np
import pytest

from voxflow.features.phonetics import class_variance, keep_at_most, label_frames
from voxflow.models.lbg import cluster_counts


def test_a_frame_takes_the_half_open_interval_round_its_centre():
    centres = np.array([0.05, 0.1, 0.199, 0.2, 0.3, 0.35, 0.4, 0.5, 9])
    found = label_frames(centres, starts_s=np.array([0.1, 0.2, 0.4]), ends_s=np.array([0.2, 0.3, 0.5]))
    assert found.tolist() == [-1, 0, 0, 1, -1, -1, 2, -1, -1]
    assert set(label_frames(centres, starts_s=np.empty(0), ends_s=np.empty(0))) == {-1}


def test_a_cap_keeps_the_first_frames_or_an_ordered_draw():
    assert keep_at_most(3, of=10, rng=None).tolist() == [0, 1, 2]
    assert keep_at_most(5, of=2, rng=np.random.default_rng(0)).tolist() == [0, 1]
    drawn = keep_at_most(50, of=1000, rng=np.random.default_rng(0)).tolist()
    assert drawn == sorted(set(drawn))
    assert len(drawn) == 50
    assert 500 < drawn[-1] < 1000


def test_class_variance_is_the_trace_of_the_covariance():
    frames = np.random.default_rng(0).normal(1000, 2, (300, 5)).astype(np.float32)
    assert class_variance(frames) == pytest.approx(np.trace(np.cov(frames.T, bias=True)))
    assert np.isnan(class_variance(frames[:1]))


def test_clusters_count_each_class_with_the_largest_cell_first():
    rng = np.random.default_rng(0)
    shapes = {"stops": (20, 30), "affricates": (0, 0), "vowels": (0, 50), "nasals": (1, 10)}
    by_class = {name: rng.normal(mean, 1, (n, 3)).astype(np.float32) for name, (mean, n) in shapes.items()}
    assert cluster_counts([*by_class.values()], size=2).tolist() == [[0, 0, 50, 10], [30, 0, 0, 0]]
    assert not cluster_counts([*by_class.values()], size=91).any()
