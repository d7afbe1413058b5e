"""A small ONNX speaker encoder with random weights, and what its makers would compute with it."""

import kaldi_native_fbank as kaldi
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SPEAKER_3D = {
    "framework": "3d-speaker",
    "sample_rate": "16000",
    "normalize_samples": "1",
    "feature_normalize_type": "global-mean",
}


def _weights(seed, filters):
    """Each unit takes a difference between filters, and the last layer takes out what all voices share."""
    rng = np.random.default_rng(seed)
    hidden, last = rng.normal(size=(filters, 96)), rng.normal(size=(96, 24))
    hidden -= hidden.mean(axis=0)
    return (hidden / np.linalg.norm(hidden, axis=0)).astype("f"), (last - last.mean(axis=0)).astype("f")


def _ripple_weights():
    """A linear map of the filters onto their fine ripple, which speech itself has little of."""
    cosines = np.cos(np.pi * np.outer(np.arange(56) + 0.5, np.arange(10, 42)) / 56)
    basis = np.vstack([np.zeros((20, 32)), cosines, np.zeros((4, 32))])
    return np.hstack([basis, -basis]).astype("f"), np.vstack([np.eye(32), -np.eye(32)]).astype("f")


def write_ripple_encoder(path):
    """It tells `rippled` voices apart about as well as the real encoder tells people apart."""
    return write_encoder(
        path, metadata=SPEAKER_3D | {"feature_normalize_type": ""}, weights=_ripple_weights()
    )


def rippled(samples, voice):
    """Speech at 16 kHz through a filter that is particular to a numbered voice."""
    mels = np.log1p(np.fft.rfftfreq(len(samples), 1 / 16000) / 700)
    filters = 81 * (mels - np.log1p(20 / 700)) / (mels[-1] - np.log1p(20 / 700)) - 1
    decibels = 9 * np.cos(np.pi * (filters - 19.5) * (12 + 4 * voice) / 56) * (filters > 19.5)
    return (np.fft.irfft(np.fft.rfft(samples) * 10 ** (decibels / 20), len(samples)) / 3).astype("f")


def write_encoder(
    path, *, metadata=SPEAKER_3D, seed=0, filters=80, names=("x", "embedding"), pools=True, weights=None
):
    hidden, last = weights or _weights(seed, filters)
    nodes = [
        helper.make_node("MatMul", [names[0], "hidden"], ["sums"]),
        helper.make_node("Relu", ["sums"], ["units"]),
        helper.make_node("ReduceMean", ["units"], ["pooled"], axes=[1], keepdims=0),
        helper.make_node("MatMul", ["pooled" if pools else "units", "last"], [names[1]]),
    ]
    graph = helper.make_graph(
        nodes,
        "encoder",
        [helper.make_tensor_value_info(names[0], TensorProto.FLOAT, ["N", "T", filters])],
        [helper.make_tensor_value_info(names[1], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(hidden, "hidden"), numpy_helper.from_array(last, "last")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def kaldi_fbank(samples, *, rate=16000, window="povey", filters=80):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.samp_freq, options.frame_opts.window_type = 0, rate, window
    options.mel_opts.num_bins = filters
    fbank = kaldi.OnlineFbank(options)
    fbank.accept_waveform(rate, samples.tolist())
    fbank.input_finished()
    return np.array([fbank.get_frame(k) for k in range(fbank.num_frames_ready)])


def reference_embedding(frames, *, seed=0, remove_mean=True):
    hidden, last = _weights(seed, frames.shape[1])
    vector = np.maximum((frames - frames.mean(axis=0) * remove_mean) @ hidden, 0).mean(axis=0) @ last
    return vector / np.linalg.norm(vector)
