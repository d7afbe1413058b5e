import io

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from voxflow.base import store
from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name, natural_key

ARRAYS = {
    "features": np.arange(24, dtype=np.float32).reshape(8, 3),
    "strided": np.arange(24.0).reshape(2, 3, 4).T[::2],
    "none": np.empty((0, 12), np.float32),
    "scalar": np.array(0.1),
    "flags": np.array([True, False]),
    "trials_0.5": np.array([(1, -1)], [("file", "<i4"), ("rank", "<i2")]),
    "trials_1": np.array([(k // 100, k % 7) for k in range(70_000)], [("file", "<i4"), ("rank", "<i2")]),
    "voyelles_fermées": np.array([np.nan, -np.inf]),
}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "Zoë" / "a b.h5"
    shared = store.flatten({"kind": "mfcc", "hop_ms": 2.5, "c0": True, "high_hz": None})
    store.write(
        str(path), ARRAYS, {"key": "007", "speaker": "Zoë ʃ", "blank": "", "frames": 8}, shared=shared
    )
    return path


def test_arrays_and_attributes_come_back_as_written(path):
    with store.opened(path) as stored:
        assert [stored.text(name) for name in ("key", "speaker", "blank")] == ["007", "Zoë ʃ", ""]
        assert stored.number("frames") == 8
        arrays = stored.arrays()
    assert arrays.keys() == ARRAYS.keys()
    for name, array in ARRAYS.items():
        assert_array_equal(arrays[name], array, strict=True)
    assert list(path.parent.iterdir()) == [path]


def test_plain_h5py_reads_everything(path):
    with h5py.File(path) as file:
        for name, array in ARRAYS.items():
            assert_array_equal(file[name][()], array, strict=True)
        expected = {"format_version": 1, "speaker": "Zoë ʃ", "hop_ms": 2.5, "c0": True, "high_hz": "null"}
        assert {name: file.attrs[name] for name in expected} == expected


def test_files_with_shared_attributes_keep_their_own_and_the_same_content_has_the_same_bytes():
    first, other, again = (store.encode(ARRAYS, {"key": key}, shared={"kind": "vq"}) for key in "aba")
    assert first == again != other


def test_a_file_is_little_larger_than_its_measurements():
    assert len(store.encode(ARRAYS, {"key": "a"}, shared={"kind": "vq"})) < ARRAYS["trials_1"].nbytes / 10
    assert len(store.encode({"frames": ARRAYS["features"]}, {"key": "a"}, shared={"kind": "vq"})) < 8192


def test_a_name_that_is_not_utf8_and_a_file_without_arrays_are_stored(tmp_path):
    store.write(str(tmp_path / "a.h5"), {}, {"speaker": "Zo\udceb"}, shared={})
    with store.opened(tmp_path / "a.h5") as stored:
        assert (stored.text("speaker"), stored.arrays()) == ("Zo\\udceb", {})


def test_a_rewritten_file_is_read_afresh(path):
    with store.opened(path) as old:
        store.write(str(path), {}, {"key": "new"}, shared={})
        assert (store.stored_key(str(path)), old.text("key")) == ("new", "007")


def test_a_file_cut_anywhere_has_no_key_and_is_named(path):
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert store.stored_key(str(path)) is None
        with pytest.raises(store.DamagedFileError, match=r"a b\.h5 is missing, damaged"), store.opened(path):
            pass


@pytest.mark.parametrize(
    "attributes",
    [{}, {"format_version": "one"}, {"format_version": [1, 2, 3]}, {"format_version": 1, "key": ["a", "b"]}],
)
def test_another_programs_file_has_no_key(path, attributes):
    with h5py.File(path, "w") as file:
        file.attrs.update({"key": "a"} | attributes)
    assert store.stored_key(str(path)) is None
    assert store.stored_key(f"{path}.absent") is None


def test_a_newer_format_is_refused_and_not_taken_for_damage(path):
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = store.FORMAT_VERSION + 1
    with pytest.raises(VoxflowError, match="Upgrade voxflow"):
        store.stored_key(str(path))


def test_names_sort_by_number_in_any_case():
    ordered = ["007", "7", "10", "SA1", "sa2", "sx37", "SX307", "²"]
    assert sorted(ordered[1::2] + ordered[::2], key=natural_key) == ordered


def test_any_name_gets_a_file_of_its_own(tmp_path):
    names = [
        "ann",
        "Ann",
        "a/b",
        "a_b",
        "a b",
        "",
        ".",
        "..",
        "a.",
        "-a",
        "{a}",
        "語" * 300,
        "x" * 300,
        "\udceb",
    ]
    for name in names:
        store.write(f"{tmp_path}/{file_name(name)}.h5", {}, {}, shared={})
    assert len({path.name.casefold() for path in tmp_path.glob("[!.-]*.h5")}) == len(names)
    assert file_name("fvmh0") == "fvmh0"


@pytest.mark.parametrize("seed", range(20))
def test_a_file_owes_nothing_to_the_one_written_before(seed):
    rng = np.random.default_rng(seed)
    rows, lengths = int(rng.integers(0, 400)), rng.integers(0, 90, 3)

    def contents():
        arrays = {
            "x": rng.random((12, rows), np.float32).T,
            "n": rng.integers(0, 99, rows),
            "one": rng.random(1),
        }
        return arrays, {
            f"t{k}": "".join(rng.choice(list("aAbB/"), n)) + "é" * (k % 2) for k, n in enumerate(lengths)
        }

    store.encode(*contents(), shared={"seed": seed})
    second = contents()
    filled = store.encode(*second, shared={"seed": seed})
    store._blank.cache_clear()
    assert store.encode(*second, shared={"seed": seed}) == filled
    with h5py.File(io.BytesIO(filled)) as file:
        assert {name: file.attrs[name] for name in second[1]} == second[1]
        assert all(np.array_equal(file[name], array) for name, array in second[0].items())
