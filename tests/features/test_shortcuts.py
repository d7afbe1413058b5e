"""Rewriting a gated network, on a small one that is built as CAM++ is."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from voxflow.features import sessions, shortcuts


def write_gated(path, *, segment=100):
    rng, nodes, weights = np.random.default_rng(0), [], []

    def constant(value):
        weights.append(numpy_helper.from_array(np.array(value), f"weights {len(weights)}"))
        return weights[-1].name

    def node(kind, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"tensor {len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def conv(frames, *shape, **attributes):
        return node("Conv", frames, constant(rng.standard_normal(shape, "f") / 4), **attributes)

    frames = conv(node("Transpose", "x", perm=[0, 2, 1]), 16, 8, 5, pads=[2, 2], strides=[2])
    for channels in (16, 32):
        hidden = node("Relu", conv(frames, 16, channels, 1))
        means = node("AveragePool", hidden, kernel_shape=[segment], strides=[segment], ceil_mode=1)
        spread = node("Expand", node("Unsqueeze", means, constant([3])), constant([1, 1, 1, segment]))
        length = node("Gather", node("Shape", hidden), constant([2]))
        spread = node(
            "Slice", node("Reshape", spread, constant([0, 0, -1])), constant([0]), length, constant([2])
        )
        context = node("Add", node("ReduceMean", hidden, axes=[-1]), spread)
        gate = node("Sigmoid", conv(node("Relu", conv(context, 8, 16, 1)), 16, 8, 1))
        gated = node("Mul", conv(hidden, 16, 16, 3, pads=[2, 2], dilations=[2]), gate)
        frames = node("Concat", frames, gated, axis=1)
    output = node("ReduceMean", frames, axes=[-1], keepdims=0)
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in [("x", ["N", "T", 8]), (output, None)]
    ]
    graph = helper.make_graph(nodes, "gated", *ends, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "voxflow"


def assert_computes_the_same(path, filters=8):
    plain, session = onnxruntime.InferenceSession(path), sessions.session_of(path)
    for length in (10, 199, 200, 201, 777):
        given = {"x": np.random.default_rng(length).standard_normal((1, length, filters), "f")}
        np.testing.assert_allclose(session.run(None, given)[0], plain.run(None, given)[0], atol=1e-4)


def test_the_rewritten_network_computes_the_same_and_is_made_once(tmp_path, cache, monkeypatch):
    assert_computes_the_same(path := write_gated(tmp_path / "gated.onnx"))
    (kept,) = cache.iterdir()
    kinds = [node.op_type for node in onnx.load_model_from_string(kept.read_bytes()[16:]).graph.node]
    assert "Sigmoid" in kinds and "AveragePool" not in kinds
    whole = kept.read_bytes()
    for damaged in (whole[:100], b"", whole[:-200] + bytes(8) + whole[-192:]):
        kept.write_bytes(damaged)
        assert_computes_the_same(path)
        assert kept.read_bytes() == whole
    monkeypatch.delattr(shortcuts, "with_shortcuts")
    assert_computes_the_same(path)


def test_a_network_that_only_looks_alike_runs_as_it_is(tmp_path, cache):
    assert_computes_the_same(write_gated(tmp_path / "gated.onnx", segment=30))
    assert [own.stat().st_size for own in cache.iterdir()] == [16]


def test_the_real_encoder_is_rewritten(corpora, cache):
    assert_computes_the_same(corpora.parent / "models" / "campplus.onnx", filters=80)
    assert [own.stat().st_size > 16 for own in cache.iterdir()] == [True]
