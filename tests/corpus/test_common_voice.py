import os

import pytest

from user_files import column, corpus_of, ids, noted, write
from voxflow.base.errors import VoxflowError

HEADER = "client_id\tpath\tsentence\tup_votes\tgender\n"


def language(name, speakers, *, table="validated.tsv", first=0):
    clips = [f"common_voice_{name}_{first + number}.mp3" for number in range(len(speakers))]
    rows = [
        f'{s}\t{clip}\t"Open quote.\t2\tmale_masculine\n' for s, clip in zip(speakers, clips, strict=True)
    ]
    return {f"{name}/clips/{clip}": "" for clip in clips} | {f"{name}/{table}": HEADER + "".join(rows)}


@pytest.mark.parametrize("path", ["", "en", "en/validated.tsv"])
def test_one_language_from_its_release_its_folder_or_its_table(tmp_path, path):
    write(tmp_path, language("en", "aba") | language("en", "z", table="invalidated.tsv", first=9))
    corpus = corpus_of(tmp_path / path)
    assert ids(corpus) == ["a:common_voice_en_0", "a:common_voice_en_2", "b:common_voice_en_1"]
    assert all(os.path.exists(u.path) for u in corpus.utterances)
    assert all((u.transcript, u.fields) == ('"Open quote.', {"sex": "m"}) for u in corpus.utterances)
    assert noted(corpus, "not listed", "common_voice_en_9")


def test_languages_are_a_field_and_not_the_speakers(tmp_path):
    welsh = language("cy", "c", table="train.tsv") | language("cy", "a", table="test.tsv", first=1)
    corpus = corpus_of(tmp_path, language("en", "ab") | welsh | {"cy/validated.tsv": HEADER})
    assert [u.speaker for u in corpus.utterances] == ["a", "a", "b", "c"]
    assert column(corpus, "language") == ["cy", "en", "en", "cy"]


def test_clips_without_their_table_stop(tmp_path):
    with pytest.raises(VoxflowError, match=r"cy/clips: .*validated.tsv"):
        corpus_of(tmp_path, language("en", "ab") | {"cy/clips/common_voice_cy_1.mp3": ""})
