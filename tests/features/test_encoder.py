"""Kaldi's filter banks and the encoder, on synthetic speech and a small network unless a test says so."""

import numpy as np
import onnxruntime
import pytest
import soxr

from encoders import SPEAKER_3D, kaldi_fbank, reference_embedding, write_encoder
from voxflow import VoxflowError
from voxflow.audio import read_audio
from voxflow.base.errors import UnavailableError
from voxflow.config.features import FrontEnd
from voxflow.demo import write_timit
from voxflow.features import extract, network, weights


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    """With an offset, and digital silence in the middle."""
    write_timit(folder := tmp_path_factory.mktemp("speech"), speakers=1)
    first, second = (read_audio(path, rate=16000) + 0.01 for path in sorted(folder.rglob("*.WAV"))[:2])
    return np.concatenate([first, np.zeros(4000, "f"), second])


def encoder_of(path, rates=(16000,), **settings):
    return FrontEnd.of({"kind": "encoder", "path": str(path), **settings}).for_rates(rates)


@pytest.mark.parametrize(
    ("window", "full_scale", "rate", "filters"),
    [("povey", 1, 16000, 80), ("hamming", 32768, 16000, 80), ("povey", 32768, 8000, 40)],
)
def test_filter_banks_are_kaldis(speech, window, full_scale, rate, filters):
    samples = soxr.resample(speech, 16000, rate) if rate < 16000 else speech
    front_end = FrontEnd(
        kind="fbank", sample_rate=rate, window=window, full_scale=full_scale, filters=filters
    )
    expected = kaldi_fbank(samples * full_scale, rate=rate, window=window, filters=filters)
    errors = np.abs(extract(samples, front_end).frames - expected)
    assert np.quantile(errors, 0.99) < 2e-3  # The rest are rounding errors in filters that are nearly empty.
    assert errors.max() < 0.1


@pytest.mark.parametrize(
    ("metadata", "names", "scale", "window", "remove_mean"),
    [
        (SPEAKER_3D, ("x", "embedding"), 1, "povey", True),
        (SPEAKER_3D | {"feature_normalize_type": ""}, ("a", "b"), 1, "povey", False),
        ({"framework": "wespeaker", "normalize_samples": "0"}, ("feats", "embs"), 32768, "hamming", True),
        ({}, ("feats", "embs"), 32768, "hamming", True),
    ],
    ids=["3D-Speaker", "with its mean", "WeSpeaker from sherpa-onnx", "WeSpeaker"],
)
def test_each_convention_gets_its_makers_front_end(
    tmp_path, speech, metadata, names, scale, window, remove_mean
):
    path = write_encoder(tmp_path / "own.onnx", metadata=metadata, names=names)
    (found,) = extract(speech, encoder_of(path)).frames
    expected = reference_embedding(kaldi_fbank(speech * scale, window=window), remove_mean=remove_mean)
    np.testing.assert_allclose(found, expected, atol=2e-4)


def test_the_network_never_hears_more_than_a_piece(encoder, speech):
    samples = np.tile(speech, 3)
    features, frames = encoder_of(encoder, piece_s=4).extract(samples), kaldi_fbank(samples)
    assert features.ranges[1:, 0].tolist() == features.ranges[:-1, 1].tolist()
    assert (features.ranges[0, 0], features.ranges[-1, 1]) == (0, len(frames))
    assert 300 < np.diff(features.ranges).max() <= 400
    expected = [reference_embedding(frames[start:end]) for start, end in features.ranges]
    np.testing.assert_allclose(features.frames, expected, atol=1e-3)


def test_silence_and_very_short_audio(encoder, speech):
    plain, trimming = encoder_of(encoder), encoder_of(encoder, silence="trim")
    assert [len(plain.extract(own).frames) for own in (speech[:399], speech[:400], 0 * speech)] == [0, 1, 0]
    assert np.isfinite(plain.extract(speech[:400]).frames).all()
    padded = np.pad(speech, 80_000)
    np.testing.assert_allclose(trimming.extract(padded).frames, trimming.extract(speech).frames, atol=1e-5)


def test_mixed_rates_do_not_give_speakers_away(encoder, speech):
    narrowed = soxr.resample(soxr.resample(speech, 16000, 8000), 8000, 16000)

    def likeness(rates):
        wide, narrow = (
            encoder_of(encoder, rates, silence="trim").extract(x).frames[0] for x in (speech, narrowed)
        )
        return wide @ narrow

    assert likeness([8000, 16000]) > 0.99 > likeness([16000])


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1"), "cannot run it"),
        (lambda path: path.write_bytes(b""), "cannot run it"),
        (lambda path: path.write_bytes(write_encoder(path).read_bytes()[:9000]), "cannot run it"),
        (lambda path: write_encoder(path, pools=False), "does not give one embedding"),
        (lambda path: write_encoder(path, metadata={"framework": "nemo"}), "`nemo` models"),
        (lambda path: write_encoder(path, metadata={"sample_rate": "high"}), "metadata is wrong"),
        (lambda path: write_encoder(path, filters=300), "metadata is wrong"),
        (lambda path: None, "is not a file"),
    ],
)
def test_a_file_that_is_no_encoder_is_refused_in_one_line(tmp_path, write, cause):
    write(path := tmp_path / "own.onnx")
    with pytest.raises(VoxflowError, match=cause) as refusal:
        encoder_of(path)
    assert str(path) in str(refusal.value)
    assert "\n" not in str(refusal.value)
    assert not isinstance(refusal.value, UnavailableError)


def test_other_settings_than_the_files_are_refused(encoder):
    with pytest.raises(VoxflowError, match="takes audio at 16000 Hz"):
        encoder_of(encoder, sample_rate=8000)
    pinned = encoder_of(encoder).located()
    write_encoder(encoder, seed=1)
    with pytest.raises(VoxflowError, match="does not have the checksum"):
        pinned.extract(np.ones(1000, "f"))


def test_the_file_is_looked_up_once_for_all_pieces_of_a_recording(encoder, speech, monkeypatch):
    front_end, asked = encoder_of(encoder, piece_s=0.5), []
    monkeypatch.setattr(weights, "encoder_file", lambda path: asked.append(path) or encoder)
    assert len(front_end.extract(speech).frames) > 5
    assert asked == [str(encoder)]


def test_a_runtime_that_computes_wrongly_is_refused(encoder, monkeypatch):
    small = network.Network(encoder)
    frames = small.framer.extract(network._fixed_signal(16000)).frames
    right = {length: small.embed(frames[:length])[:8] for length in network._CAM_PLUS_PLUS}
    monkeypatch.setattr(network, "_CAM_PLUS_PLUS", right)
    assert network.Network(encoder).is_published
    right[min(right)] += 0.01
    with pytest.raises(UnavailableError, match=r"computes .* wrongly"):
        network.Network(encoder)


def test_the_real_encoder_on_real_speech(corpora):
    path = corpora.parent / "models" / "campplus.onnx"
    session, front_end = onnxruntime.InferenceSession(path), encoder_of(path)
    assert "CAM++" in front_end.describe("")
    for name in ("timit-sample/dr1-fvmh0/sx26.wav", "digits/0_jackson_0.wav"):
        samples = read_audio(corpora / name, rate=16000)
        frames = kaldi_fbank(samples).astype("f")
        ((expected,),) = session.run(None, {"x": (frames - frames.mean(axis=0))[None]})
        assert extract(samples, front_end).frames[0] @ expected / np.linalg.norm(expected) > 0.9999
