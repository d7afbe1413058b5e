"""A CAM++ network rewritten to compute the same with less work.

Each of its 52 layers is gated by the mean of all frames plus the mean of a frame's segment. An export spreads
these means over the frames, through some thirty small nodes, and then computes the same gate for each frame.
Here it is computed once for a segment. The convolutions over time also get a second axis, because
onnxruntime has its fastest routines only for images.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

Node = Any
_BEFORE_A_GATE = ("Conv", "Relu", "Conv", "Add", "ReduceMean")
"""What leads to its sigmoid, backwards. Exports differ only in what else leads to the sum."""
_SEGMENT_FRAMES = 100
_FOR_ANY_RANK = {"Relu": 1, "Sigmoid": 1, "BatchNormalization": 1, "MatMul": 1, "Mul": 2, "Concat": 2}
"""Each with the number of its inputs that hold frames."""


def _own(name: str) -> str:
    return f"voxflow/{name}"


def _constant(name: str, value: Any, dtype: type = np.int64) -> Node:
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.array(value, dtype)))


def _segment_matrices(frames: str) -> list[Node]:
    """For `spread` (segments, T), which marks the frames of each segment, and `pool` (T, segments)."""

    def node(kind: str, inputs: str, output: str, **attributes: Any) -> Node:
        return helper.make_node(kind, [*map(_own, inputs.split())], [_own(output)], **attributes)

    return [
        *(_constant(_own(str(own)), own) for own in (-1, 0, 1, _SEGMENT_FRAMES)),
        _constant(_own("column"), [-1, 1]),
        helper.make_node("Shape", [frames], [_own("shape")]),
        node("Gather", "shape -1", "length"),
        node("Range", "0 length 1", "times"),
        node("Range", f"0 length {_SEGMENT_FRAMES}", "starts"),
        node("Reshape", "starts column", "start_column"),
        node("Mod", f"times {_SEGMENT_FRAMES}", "offsets"),
        node("Sub", "times offsets", "own_starts"),
        node("Equal", "start_column own_starts", "inside"),
        node("Cast", "inside", "spread", to=TensorProto.FLOAT),
        node("LpNormalization", "spread", "segment_means", axis=1, p=1),
        node("Cast", "length", "count", to=TensorProto.FLOAT),
        node("Reciprocal", "count", "whole_mean"),
        node("Add", "segment_means whole_mean", "both_means"),
        node("Transpose", "both_means", "pool"),
    ]


def _leading_to(gate: Node, makers: dict[str, Node]) -> list[Node]:
    """The nodes of `_BEFORE_A_GATE`, or none if this is no gate."""
    nodes = [gate]
    for kind in ("Sigmoid", *_BEFORE_A_GATE):
        if nodes[-1] is None or nodes[-1].op_type != kind:
            return []
        nodes.append(makers.get(nodes[-1].input[0]))
    return nodes[1:-1]


def _gated_by_segment(nodes: list[Node], weights: dict[str, Any]) -> list[Node]:
    makers, instead = {name: node for node in nodes for name in node.output}, dict[str, list[Node]]()
    for product in (node for node in nodes if node.op_type == "Mul"):
        if not (before := _leading_to(makers.get(product.input[1]), makers)):
            continue
        last, *_, context, mean = before
        (frames,), (means,), (gated,), gate = mean.input[:1], context.output, product.output, product.input[1]
        channels, ones = weights[last.input[1]].dims[0], _own(f"{gated}/ones")
        weights[ones] = numpy_helper.from_array(np.ones((channels, 1, 1), np.float32), ones)
        first = [] if instead else _segment_matrices(frames)
        instead[means] = [*first, helper.make_node("MatMul", [frames, _own("pool")], [means])]
        instead[gated] = [
            helper.make_node("MatMul", [gate, _own("spread")], [_own(gate)]),
            helper.make_node("Mul", [product.input[0], _own(gate)], [_own(gated)]),
            # It changes nothing, but lets onnxruntime keep all that follows in its fast layout.
            helper.make_node("Conv", [_own(gated), ones], [gated], group=channels),
        ]
    return [own for node in nodes for own in instead.get(node.output[0], [node])]


def _as_images(nodes: Iterable[Node], weights: dict[str, Any]) -> Iterator[Node]:
    """(batch, channels, T) becomes (batch, channels, 1, T). Each old tensor stays, for whatever needs it."""
    images: dict[str, str] = {}
    yield from (_constant(_own("image"), [0, 0, 1, -1]), _constant(_own("series"), [0, 0, -1]))
    for node in nodes:
        count = _FOR_ANY_RANK.get(node.op_type, 1)
        if node.op_type == "Conv" and node.input[1] in weights and len(weights[node.input[1]].dims) == 3:
            weights[node.input[1]].dims.insert(2, 1)
            for own in (own for own in node.attribute if own.ints):
                own.ints[:] = [0, own.ints[0], 0, own.ints[1]] if own.name == "pads" else [1, *own.ints]
            if (series := node.input[0]) not in images:
                images[series] = _own(f"{series}/image")
                yield helper.make_node("Reshape", [series, _own("image")], [images[series]])
        elif node.op_type not in _FOR_ANY_RANK or not images.keys() >= set(node.input[:count]):
            yield node
            continue
        series = node.output[0]
        node.input[:] = [images.get(own, own) for own in node.input]
        node.output[0] = images[series] = _own(f"{series}/image")
        yield from (node, helper.make_node("Reshape", [images[series], _own("series")], [series]))


def _needed(nodes: list[Node], outputs: Iterable[str]) -> list[Node]:
    wanted, kept = set(outputs), []
    for node in reversed(nodes):
        if not wanted.isdisjoint(node.output):
            wanted.update(node.input)
            kept.append(node)
    return kept[::-1]


def with_shortcuts(file: bytes) -> bytes:
    """Of an ONNX file. The caller must check what the result computes, since an export may hold anything."""
    graph = (model := onnx.load_model_from_string(file)).graph
    weights = {own.name: own for own in graph.initializer}
    nodes = [*_as_images(_gated_by_segment([*graph.node], weights), weights)]
    nodes = _needed(nodes, (own.name for own in graph.output))
    del graph.node[:], graph.initializer[:], graph.value_info[:]
    graph.node.extend(nodes)
    graph.initializer.extend(weights.values())
    return model.SerializeToString()
