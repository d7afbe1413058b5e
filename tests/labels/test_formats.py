import numpy as np
import pytest

from user_files import corpus_of, damaged, write
from voxflow.base.errors import VoxflowError
from voxflow.base.naming import file_name
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import Utterance, read_corpus, read_transcript
from voxflow.corpus.phone_labels import read_labels
from voxflow.labels import Labels, archives, textgrid_text
from voxflow.labels.textgrid import AUTOMATIC_TIER

EXPECTED = [(0.0, 0.1, "sil"), (0.1, 0.25, "sh"), (0.25, 0.5, "iy")]
PHN = "0 1600 sil\n1600 4000 sh\n4000 8000 iy\n"


def short_grid(*tiers, xmax=0.5):
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, xmax, "<exists>", len(tiers)]
    for name, rows in tiers:
        lines += ['"IntervalTier"' if len(rows[0]) == 3 else '"TextTier"', f'"{name}"', 0, xmax, len(rows)]
        for *times, text in rows:
            lines += [*times, f'"{text}"']
    return "\n".join(map(str, lines)) + "\n"


def long_grid(rows, duration_s=0.5, tier="phones"):
    starts, ends, phones = zip(*rows, strict=True)
    return textgrid_text(Labels(np.array(starts), np.array(ends), phones), duration_s=duration_s, tier=tier)


WORDS = ("words", [(0, 0.5, 'a ""b"" ! 12\n[3]')])
FORMATS = {
    "x.phn": PHN,
    "decimal.phn": "0.0 1600.0 sil\n1600.0 4000.0 sh\n4000.0 8000.0 iy\n",
    "samples.lab": PHN,
    "htk.lab": "0 1000000 sil -310.5\n1000000 2500000 sil-sh+iy -20.1 SHE\n2500000 5000000 sh-iy\n",
    "seconds.lab": "0 0.1 sil\n0.1 0.25 sh\n0.25 0.5 iy\n",
    "festival.lab": "separator ;\nnfields 1\n#\n  0.1 125 sil\n  0.25 125 sh ; x\n  0.5 26 iy\n",
    "audacity.txt": "0,000000\t0,100000\t\n\\\t100,0\t900,0\n0,100000\t0,250000\tsh\n0,25\t0,5\tiy\n",
    "x.ctm": ";; made by Kaldi\nann_x 1 0.00 0.10 SIL\nann_x 1 0.10 0.15 SH_B 0.9\nann_x 1 0.25 0.25 IY1_E\n"
    "bob_x 1 0 1 aa\n",
    "x.mlf": '#!MLF!#\n"*/bob/x.lab"\n0 9000000 aa\n.\n"*/ann/x.rec"\n'
    "0 1000000 sil\n1000000 2500000 sh\n2500000 5000000 iy\n.\n",
    "long.TextGrid": long_grid(EXPECTED),
    "short.TextGrid": short_grid(WORDS, ("tones", [(0.2, "H*")]), ("phones", EXPECTED)),
    "mfa.TextGrid": short_grid(
        ("bob - phones", [(0, 0.5, "AA1")]),
        ("ann - phones", [(0, 0.1, ""), (0.1, 0.25, "SH"), (0.25, 0.5, "IY1")]),
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="x.phn", *, rate=16000, span_s=None, **settings):
        write(tmp_path, {name: content})
        utterance = Utterance("ann", "x", "/c/ann/x.wav", span_s, str(tmp_path / name))
        return read_labels(utterance, CorpusSettings(path="/c", **settings), rate=rate)

    return read


def rows(labels):
    return list(zip(labels.starts_s.tolist(), labels.ends_s.tolist(), labels.phones, strict=True))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-be"])
def test_every_format_gives_the_same_labels(read, name, encoding):
    text = FORMATS[name] if encoding == "utf-8" else FORMATS[name].replace("\n", "\r\n")
    labels = read(("\ufeff" * (encoding == "utf-16-be") + text).encode(encoding), name)
    assert (rows(labels), labels.notes) == (EXPECTED, {})


@pytest.mark.parametrize("name", FORMATS)
def test_the_format_is_told_by_content(read, name):
    assert rows(read(FORMATS[name], "misnamed.lab")) == EXPECTED


def test_phn_with_tabs_blank_lines_capitals_and_gaps(read):
    labels = read("\n160\t1600\tH#\n\n  3200  4000 AX-H  \n")
    assert rows(labels) == [(0.01, 0.1, "h#"), (0.2, 0.25, "ax-h")]


def test_phn_counts_samples_at_the_files_rate_or_the_stated_one(read):
    assert read(PHN, rate=8000).ends_s[-1] == 1
    assert read(PHN, rate=8000, label_rate=16000).ends_s[-1] == 0.5
    assert read("0 9600001 h#", rate=44100).ends_s[0] == 9600001 / 44100


def test_repairs_are_counted(read):
    labels = read("4000 8000 iy\n-5 1700 sil\n1600 1600 t\n1600 4000 sh\n1600 4000 sh\n")
    assert rows(labels) == EXPECTED
    assert sorted(labels.notes.values()) == [1] * 5


def test_a_span_is_cut_from_the_files_labels(read):
    assert rows(read(PHN, span_s=(0.125, 0.375))) == [(0, 0.125, "sh"), (0.125, 0.25, "iy")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.phn", "", "holds no labels"),
        ("x.phn", "0 10 h#\n\n30 20 aa\n", "line 3: 'aa' ends at"),
        ("x.phn", "0 10 h#\n10 20\n", "line 2: expected a start"),
        ("x.phn", "0 10 h#\n10 2O aa\n", "line 2: '2O' is not a time"),
        ("x.phn", "0 nan h#\n", "line 1: 'nan' is not a time"),
        ("x.phn", "0 7,812 h#\n7,812 9,507 sh\n", "line 1: .*thousands"),
        ("x.phn", "0 10 h# 10 20 aa\n", "line 1: holds more than one"),
        ("x.phn", "0 5000 h#\n1000 6000 aa\n", r"line 2: 'aa' overlaps 'h#' \(line 1\) by 250 ms"),
        ("x.phn", "0 1600 ʃ\n", "line 1: .*corpus.phone_set: ipa"),
        ("x.lab", "#\n0.2 125 pau\n0.1 125 aa\n", "line 3: 'aa' ends at"),
        ("x.ctm", "ann_x 1 0 0.1\n", "line 1: expected a CTM line"),
        ("x.ctm", "ann_x 1 0 0.1 17\n", "line 1: .*phones.txt"),
        ("x.ctm", "a 1 0 0.1 s\nb 1 0 0.1 s\n", "no entries for"),
        ("x.mlf", '#!MLF!#\n"x.lab"\n0 1000000 sil\n', "line 3: the file is cut short"),
        ("x.TextGrid", long_grid(EXPECTED).split("intervals [3]")[0], "line 22: .*cut short"),
        ("x.TextGrid", long_grid(EXPECTED).replace("size = 3", "size = 2"), "more intervals"),
        ("x.TextGrid", short_grid(WORDS), "no phone tier; .*'words'"),
        ("x.TextGrid", short_grid(("phones", EXPECTED), ("phones", EXPECTED[1:])), "more than one phone"),
        ("x.TextGrid", b"ooBinaryFile\x08TextGrid\0\0", "not plain text"),
    ],
)
def test_faults_are_named(read, name, text, cause):
    with pytest.raises(VoxflowError, match=f"{name}.*{cause}"):
        read(text, name)


@pytest.mark.parametrize(
    ("given", "expected", "repairs"),
    [
        ([(0, "6.25e-05", "t")], [(0, 6.25e-05, "t")], 0),
        ([(-0.05, 0.1, "t")], [(0, 0.1, "t")], 1),
        ([(0, 0.1, "t"), (0.1, 0.1, "k"), (0.1, 0.2, "s")], [(0, 0.1, "t"), (0.1, 0.2, "s")], 1),
        ([(0, 0.11, "t"), (0.1, 0.2, "s")], [(0, 0.1, "t"), (0.1, 0.2, "s")], 1),
        ([(0, 0.1, "t"), (0.3, 0.9, "s")], [(0, 0.1, "t"), (0.3, 0.9, "s")], 0),
    ],
    ids=["exponent", "negative start", "zero length", "overlap", "gap and end beyond xmax"],
)
def test_textgrid_times(read, given, expected, repairs):
    labels = read(short_grid(("phones", given)), "x.TextGrid")
    assert (rows(labels), sum(labels.notes.values())) == (expected, repairs)


def test_textgrid_in_latin_1_with_repeated_tier_names(read):
    grid = short_grid(("mots", [(0, 0.5, "été")]), ("mots", [(0, 0.5, "à")]), ("réalisé", EXPECTED))
    assert rows(read(grid.encode("latin-1"), "x.TextGrid", label_tier="Réalisé")) == EXPECTED


def test_textgrid_in_ipa_as_praat_saves_it(read):
    grid = "\ufeff" + long_grid([(0, 0.1, "tʰ"), (0.1, 0.5, "ɑ̃ː")])
    assert read(grid.encode("utf-16-be"), "x.TextGrid", phone_set="ipa").phones == ("t", "ɑ")


def test_export_is_read_by_praatio(tmp_path):
    from praatio import textgrid

    path = tmp_path / "x.TextGrid"
    path.write_text(long_grid([(6.25e-05, 0.1, 'a"b'), (0.2, 0.7, "s"), (0.7, 0.8, "t")], tier="auto"))
    entries = textgrid.openTextgrid(str(path), includeEmptyIntervals=True).getTier("auto").entries
    assert list(map(tuple, entries)) == [
        (0, 6.25e-05, ""),
        (6.25e-05, 0.1, 'a"b'),
        (0.1, 0.2, ""),
        (0.2, 0.5, "s"),
    ]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_textgrids_written_by_praatio(read, tmp_path, form):
    from praatio import textgrid

    grid = textgrid.Textgrid()
    grid.addTier(textgrid.PointTier("tones", [(0.2, 'H* "x"')], 0, 0.5))
    grid.addTier(textgrid.IntervalTier("phones", EXPECTED[1:], 0, 0.5))
    grid.save(str(tmp_path / "saved"), form, includeBlankSpaces=True)
    assert rows(read((tmp_path / "saved").read_bytes(), "x.TextGrid")) == EXPECTED


def test_a_remark_in_audacity_is_not_cut_to_a_phone(read):
    assert read("0.000000\t0.100000\tb is unclear\n", "x.txt").phones == ("b is unclear",)


def test_ctm_numbers_are_named_by_phones_txt(read, tmp_path):
    write(tmp_path, {"phones.txt": "<eps> 0\nAH0_S 17\n"})
    assert read("ann_x 1 0 0.1 17\n", "x.ctm").phones == ("ah",)


@pytest.mark.parametrize("ctm", ["u1 1 0 0.5 s\nu2 1 0 0.5 m\n", "r 1 1 0.5 s\nr 1 2 0.5 m\n"])
def test_ctm_is_timed_from_the_segment_or_the_recording_and_read_once(tmp_path, monkeypatch, ctm):
    reads, read_text = [], archives.read_text
    monkeypatch.setattr(
        archives, "read_text", lambda path, **how: reads.append(path) or read_text(path, **how)
    )
    folder = {"wav.scp": "r r.wav", "utt2spk": "u1 a\nu2 b", "segments": "u1 r 1 2\nu2 r 2 3", "ali.ctm": ctm}
    settings = CorpusSettings(path=str(tmp_path))
    found = [rows(read_labels(u, settings, rate=8000)) for u in corpus_of(tmp_path, folder).utterances]
    assert found == [[(0, 0.5, "s")], [(0, 0.5, "m")]]
    assert len(reads) == 1


def test_a_missing_label_file_is_named():
    with pytest.raises(VoxflowError, match=r"x\.wav: has no label file"):
        read_labels(Utterance("a", "x", "/c/x.wav"), CorpusSettings(path="/c"), rate=8000)


@pytest.mark.parametrize("name", FORMATS)
def test_any_bytes_give_ordered_labels_or_a_named_error(read, name):
    results = 0
    for data in damaged(FORMATS[name].encode(), seed=3, count=250):
        try:
            labels = read(data, name)
        except VoxflowError as error:
            assert name in str(error)
            continue
        results += 1
        edges = np.column_stack([labels.starts_s, labels.ends_s]).ravel()
        assert np.isfinite(edges).all() and (np.diff(edges, prepend=0) >= 0).all()
        assert (labels.ends_s > labels.starts_s).all() and len(labels.phones) == len(labels.ends_s)
    assert results > 5


SENTENCES = [(0, 2, "we walked"), (2, 3, ""), (3, 5, "to the harbour")]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("x.TextGrid", short_grid(("ann", SENTENCES)), "we walked to the harbour"),
        ("x.TextGrid", long_grid(SENTENCES, 5, "segments"), "we walked to the harbour"),
        ("x.TextGrid", short_grid(("bob", SENTENCES), ("Ann", [(2, 3, "no")])), "no"),
        ("x.TextGrid", short_grid(("bob", SENTENCES), ("cat", SENTENCES)), None),
        ("x.TextGrid", short_grid(("words", [(0, 0.1, "a"), (0.1, 0.2, "b")])), "a b"),
        ("x.TextGrid", short_grid(("1", [(0, 2, "你好")])), "你好"),
        ("x.txt", "0.0\t2.0\twe walked\t\n3.0\t5.0\thome\n", "we walked home"),
    ],
)
def test_timed_sentences_are_a_transcript(tmp_path, name, text, words):
    (utterance,) = corpus_of(tmp_path, {"ann/x.wav": "", f"ann/{name}": text}).utterances
    assert (utterance.label_path, read_transcript(utterance)) == (None, words)


def test_a_stretch_gets_the_sentences_that_lie_in_it(tmp_path):
    manifest = "path,speaker,start_s,end_s\nx.wav,ann,0,2.1\nx.wav,ann,1,5\nx.wav,ann,3.1,5"
    corpus = corpus_of(tmp_path, {"manifest.csv": manifest, "x.TextGrid": short_grid(("ann", SENTENCES))})
    assert [read_transcript(u) for u in corpus.utterances] == ["we walked", None, "to the harbour"]


@pytest.mark.parametrize(
    ("tiers", "settings"),
    [
        ([("ann", EXPECTED)], {}),
        ([("ann", [(0, 3, "aa")])], {}),
        ([("ann", SENTENCES), ("mine", EXPECTED)], {}),
        ([("kinds", [(0, 1, "voiced")])], {"label_tier": "kinds"}),
    ],
)
def test_a_grid_that_may_hold_phones_is_no_transcript(tmp_path, tiers, settings):
    files = {"ann/x.wav": "", "ann/x.TextGrid": short_grid(*tiers)}
    (utterance,) = corpus_of(tmp_path, files, **settings).utterances
    assert utterance.label_path and not utterance.transcript_path


def test_sentences_given_as_labels_are_refused(read):
    with pytest.raises(VoxflowError, match=r"x\.TextGrid: .*hold words"):
        read(short_grid(("ann", SENTENCES)), "x.TextGrid")


@pytest.mark.parametrize(
    "files",
    [
        ["ann/may/1.wav", "ann/june/1.wav", "Zoë B/may/1.wav", "Zoë B/may/rec (2).wav"],
        ["train/ann/1.wav", "test/ann/1.wav"],
        ["ann/a-1.wav", "ann/a_1.wav", "bob/a-1.wav"],
        {"wav.scp": "U U.wav\nv v.wav", "utt2spk": "U ann\nv ann", "segments": "U U 1 2\nv v 2 -1"},
        {"manifest.csv": "path,speaker,session,start,end\nx.wav,Ann,may,1,2\nx.wav,Ann,may,3,4"},
    ],
)
def test_automatic_labels_are_read_back(tmp_path, files):
    names = [
        f"{file_name(u.speaker)}/{file_name(u.name)}" for u in corpus_of(tmp_path / "c", files).utterances
    ]
    phones = ("s", "m", "f", "t")[: len(names)]
    for name, phone in zip(names, phones, strict=True):
        write(tmp_path / "copy", {f"{name}.TextGrid": long_grid([(0, 0.5, phone)], tier=AUTOMATIC_TIER)})
    settings = CorpusSettings(path=str(tmp_path / "c"), label_root=str(tmp_path / "copy"))
    found = [rows(read_labels(u, settings, rate=16000)) for u in read_corpus(settings).utterances]
    assert found == [[(0, 0.5, phone)] for phone in phones]


def test_automatic_labels_of_cut_recordings_are_refused_with_the_cause(tmp_path):
    root = write(tmp_path / "copy", ["ann/1.part0-16000.TextGrid"])
    with pytest.raises(VoxflowError, match="only a part of a recording"):
        corpus_of(tmp_path / "c", ["ann/1.wav"], label_root=str(root))
