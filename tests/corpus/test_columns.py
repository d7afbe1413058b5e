"""Roles, times and channels in a manifest, under the names that people give them."""

import pytest

from user_files import column, corpus_of, ids, noted
from voxflow.base.errors import VoxflowError


@pytest.fixture
def read(tmp_path):
    def read(header, *cells, **settings):
        """Ann has a file for each of `cells`."""
        rows = [f"{number}.wav,ann,{own}" for number, own in enumerate(cells)]
        return corpus_of(tmp_path, {"manifest.csv": "\n".join([f"path,speaker,{header}", *rows])}, **settings)

    return read


@pytest.mark.parametrize("name", ["split", "Set", "subset", "partition", "Data Split"])
def test_roles_under_other_names(read, name):
    corpus = read(name, "test", "training", "dev")
    assert [u.fields for u in corpus.utterances] == [{"role": "test"}, {"role": "train"}]
    assert noted(corpus, "as the role") and noted(corpus, "Skipped the rows", "dev")


def test_parts_that_share_no_speaker_are_no_roles(tmp_path):
    corpus = corpus_of(tmp_path, {"manifest.csv": "path,speaker,split\n1.wav,a,train\n2.wav,b,test"})
    assert (column(corpus, "role"), column(corpus, "split")) == ([None, None], ["train", "test"])
    assert noted(corpus, "split as metadata")


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("start,end", "0.5,1.5"),
        ("onset,offset", "0.5,1.5"),
        ("Begin Time (s),End Time (s)", "0.5,1.5"),
        ("stop,start,duration", "1.5,0.5,60"),
        ("start_ms,end_ms", "500,1500"),
        ("offset,duration", "0.5,1"),
        ("start_s,duration_ms", "0:00:00.5,1000"),
    ],
)
def test_times_under_other_names(read, header, cells):
    corpus = read(header, cells, "")
    assert [u.span_s for u in corpus.utterances] == [(0.5, 1.5), None]
    assert noted(corpus, "a stretch's start")


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("usage", ["enrol", "probe"], "column usage seems to say which rows train"),
        ("is_train", ["True", "False"], "column is_train seems"),
        ("split", ["train", "test", "tset"], "line 4: the role is 'tset'"),
        ("split", ["train", "test", ""], "line 4: the role is blank"),
        ("split", ["learn", "test"], "ann has test rows, and rows whose split is 'learn'"),
        ("split,set", ["train,test", "test,train"], "split and set each hold roles"),
        ("from,to", ["1,2", "3,5"], "times in from and to"),
        ("von,bis", ["0.5,1.5", "0,2.25"], "times in von and bis"),
        ("start", ["0.5"], "times in start"),
        ("start,stop", ["0,48000"], "count samples or milliseconds"),
        ("channel", ["1", "0"], "line 3: the channel is '0'. Count channels from 1"),
        ("channel", ["A", "both"], "line 3: the channel is 'both'"),
    ],
)
def test_unclear_columns_stop(read, header, cells, cause):
    with pytest.raises(VoxflowError, match=f"manifest.csv.*{cause}"):
        read(header, *cells)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("set", ["A", "B"]),
        ("channel", ["telephone", "studio"]),
        ("duration,snr", ["2.5,20.1", "3.5,18.2"]),
        ("jitter,shimmer", ["0.5,1.5", "0.6,2.5"]),
        ("von_value,bis_value", ["0.5,1.5", "0,2.25"]),
        ("room,year", ["1,2020", "2,2021"]),
        ("start,end", ["2024-05-01,2024-05-02"]),
        ("onset", ["54"]),
    ],
)
def test_other_columns_stay_metadata(read, header, cells):
    first = read(header, *cells).utterances[0]
    assert first.fields == dict(zip(header.split(","), cells[0].split(","), strict=True))
    assert (first.span_s, first.channel) == (None, None)


def test_a_stretch_to_the_end_of_its_file(read):
    assert read("start_s,end_s", "0.5,inf").utterances[0].span_s == (0.5, float("inf"))


def test_channels_and_the_setting_for_rows_without_one(read):
    corpus = read("channel", "1", "2", "A", "b", "Left", "right", "", channel=3)
    assert [u.channel for u in corpus.utterances] == [1, 2, 1, 2, 1, 2, 3]
    assert column(corpus, "channel") == [None] * 7


def test_two_channels_of_one_file_are_two_utterances(tmp_path):
    manifest = "path,speaker,channel\nx.wav,ann,A\nx.wav,ann,B\ny.wav,bob,B"
    beside = {"x.txt": "both sides", "x.phn": "", "y.txt": "one side"}
    corpus = corpus_of(tmp_path, {"manifest.csv": manifest} | beside)
    assert ids(corpus) == ["ann:x_ch1", "ann:x_ch2", "bob:y"]
    assert [u.label_path or u.transcript_path for u in corpus.utterances] == [None, None, f"{tmp_path}/y.txt"]
