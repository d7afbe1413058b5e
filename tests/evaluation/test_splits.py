from dataclasses import replace
from itertools import combinations, pairwise

import pytest

from voxflow.base.errors import VoxflowError
from voxflow.config.study import Condition, Split
from voxflow.corpus.clips import Clip
from voxflow.corpus.utterance import Utterance
from voxflow.evaluation import splits
from voxflow.evaluation.leaks import refuse_leaks

SX = ["sx37", "sx127", "sx217", "sx307", "sx397"]


def clip(name, speaker="ann", **fields):
    utterance = Utterance(speaker, name, f"corpus/{speaker}/{name}.wav", fields=fields)
    return Clip(utterance, name, f"{speaker}-{name}", 16000, 10.0, (0, 0, 0))


def timit():
    return [clip(text, text=text) for text in sorted(["sa1", "sa2", "si648", "si1027", "si1657", *SX])]


def files(count, speaker="ann"):
    return [clip(f"f{k}", speaker) for k in range(1, count + 1)]


def takes(field, values):
    return [clip(f"{value}_{take}", take=take, **{field: value}) for value in values for take in "12"]


def divide(clips, split="auto", convention=None):
    by_speaker = {c.speaker: [own for own in clips if own.speaker == c.speaker] for c in clips}
    return splits.divide(
        by_speaker, splits.resolve(Split.model_validate(split), clips, convention=convention)
    )


def names(clips):
    return {c.name for c in clips}


def held_out(clips, split="auto", convention=None):
    """Ann's test names in each fold, having checked that all her other clips train."""
    divisions = divide(clips, split, convention)
    for division in divisions:
        refuse_leaks(division)
        train, test = division["ann"]
        assert sorted(c.name for c in train + test) == sorted(c.name for c in clips if c.speaker == "ann")
    return [names(division["ann"].test) for division in divisions]


@pytest.mark.parametrize(("split", "convention"), [("auto", "timit"), ("timit", None)])
def test_timit_holds_out_the_last_two_sx_by_number(split, convention):
    assert held_out(timit(), split, convention) == [{"sx307", "sx397"}]


def test_timit_rotates_through_all_ten_sx_pairs():
    assert held_out(timit(), {"folds": "all"}, "timit") == [set(pair) for pair in combinations(SX, 2)]
    assert held_out(timit(), {"folds": 5}, "timit") == [{text} for text in SX]


@pytest.mark.parametrize(("count", "tested"), [(2, [2]), (9, [9]), (10, [9, 10]), (15, [13, 14, 15])])
def test_the_last_fifth_tests_whatever_the_order_given(count, tested):
    assert held_out(files(count)) == held_out(files(count)[::-1]) == [{f"f{k}" for k in tested}]


@pytest.mark.parametrize(
    ("field", "split"), [("session", "auto"), *((f, f) for f in ("session", "condition", "text"))]
)
def test_the_last_whole_unit_tests(field, split):
    assert held_out(takes(field, ["s10", "s2", "s9"]), split) == [{"s10_1", "s10_2"}]


def test_a_share_that_is_given_is_never_ignored():
    half = {"test_share": 0.5}
    assert held_out(takes("session", "abcd"), half) == [{"c_1", "c_2", "d_1", "d_2"}]
    assert held_out(timit(), {"test_share": 0.6}, "timit") == [set(SX[2:])]
    assert held_out([clip(name, role="train") for name in "abcd"], half, "first") == [{"c", "d"}]


def test_something_is_always_left_to_train_on():
    assert held_out(files(3), {"held_out": 7}) == [{"f2", "f3"}]
    assert held_out(takes("session", "a"), "session") == [set()]


def test_first_trains_on_the_first_take_of_the_first_text():
    (division,) = divide(takes("text", ["t10", "t2"]), convention="first")
    assert (names(division["ann"].train), len(division["ann"].test)) == ({"t2_1"}, 3)


def test_roles_win_over_the_convention_and_must_be_complete():
    clips = [clip("sx1", role="test", text="sx1"), clip("sx2", role="train", text="sx2")]
    assert held_out(clips, convention="timit") == [{"sx1"}]
    with pytest.raises(VoxflowError, match=r"ann/sx3\.wav has no role"):
        divide([*clips, clip("sx3")])


@pytest.mark.parametrize("count", [2, 3, 7, 12])
@pytest.mark.parametrize("folds", [2, 5, "all"])
def test_folds_test_every_file_once(count, folds):
    found = held_out(
        files(count) + files(14, "bob"), {"folds": folds} | ({"held_out": 1} if folds == "all" else {})
    )
    assert sorted(name for fold in found for name in fold) == sorted(names(files(count)))


def test_too_many_folds_are_refused():
    with pytest.raises(VoxflowError, match="4,845 folds"):
        divide(files(20), {"folds": "all"})


def test_one_long_file_is_cut_by_time_inside_its_span():
    whole = clip("talk")
    stretch = replace(whole, utterance=replace(whole.utterance, span_s=(100.0, 110.0)))
    for source, start in [(whole, 0), (stretch, 100)]:
        (division,) = divide([source, *files(2, "bob")])
        assert [[c.span_s for c in own] for own in division["ann"]] == [
            [(start, start + 8)],
            [(start + 8, start + 10)],
        ]
        assert [c.span_s for c in division["bob"].test] == [None]


def test_folds_by_time_tile_each_file():
    divisions = divide(files(2), {"by": "time", "folds": 4})
    for division, span in zip(divisions, pairwise([0, 2.5, 5, 7.5, 10]), strict=True):
        refuse_leaks(division)
        train, test = division["ann"]
        assert [c.span_s for c in test] == [span, span]
        assert len(names(train + test)) == 8


def test_selectors_take_wildcards_in_any_case_and_leave_the_rest_to_the_other_side():
    sa = {"sa1", "sa2"}
    assert (
        held_out(timit(), {"test": {"text": "SA*"}})
        == held_out(timit(), {"train": {"text": ["si*", "sx*"]}})
        == [sa]
    )
    (division,) = divide(timit(), {"train": {"text": "sx*"}, "test": {"text": "sa*", "utterance": "*2"}})
    assert [names(own) for own in division["ann"]] == [set(SX), {"sa2"}]


@pytest.mark.parametrize(("text", "other"), [("who?", "whom"), ("[ab]", "a"), ("007", "7")])
def test_only_the_star_is_special_in_a_selector(text, other):
    assert held_out([clip("x", text=text), clip("y", text=other)], {"test": {"text": text}}) == [{"x"}]


def test_a_field_that_no_recording_has_is_refused():
    with pytest.raises(VoxflowError, match=r"no recording has a `txet`.*Did you mean `text`"):
        divide(timit(), {"test": {"txet": "sa1"}})
    with pytest.raises(VoxflowError, match="no recording has a `session`"):
        divide(timit(), "session")


@pytest.mark.parametrize("answer", ["yes", "True", True, "NO", "false", False])
def test_a_condition_compares_texts_with_the_training_files(answer):
    (division,) = divide(takes("text", "ab"), "first")
    narrowed = splits.narrow(division, Condition(test={"same_text": answer}))
    assert names(narrowed["ann"].test) == ({"a_2"} if answer in ("yes", "True", True) else {"b_1", "b_2"})


def test_a_condition_compares_with_the_training_files_that_it_keeps():
    (division,) = divide(takes("session", "ab"), {"test": {"take": "2"}})
    narrowed = splits.narrow(division, Condition(train={"session": "a"}, test={"same_session": "no"}))
    assert [names(own) for own in narrowed["ann"]] == [{"a_1"}, {"b_2"}]


@pytest.mark.parametrize(("count", "sizes"), [(0, [0, 0]), (1, [1, 0]), (2, [1, 1]), (8, [6, 2])])
def test_validation_uses_training_clips_alone(count, sizes):
    train = files(count)
    inner = splits.validation_division({"ann": train})["ann"]
    assert (inner.train + inner.test, [len(own) for own in inner]) == (train, sizes)


@pytest.mark.parametrize("speaker", ["ann", "bob"])
def test_a_copy_under_another_name_is_a_leak(speaker):
    copy = replace(clip("z", speaker), digest="ann-f1")
    with pytest.raises(VoxflowError, match=rf"ann/f1\.wav \(training\) and corpus/{speaker}/z\.wav \(test\)"):
        refuse_leaks(divide([*files(3), *files(3, "bob"), copy])[0])


@pytest.mark.parametrize("twin", ["bob-f1", "bob-f2"])
def test_a_copy_is_a_leak_when_it_is_cut_by_time(twin):
    with pytest.raises(VoxflowError, match="both sides"):
        refuse_leaks(divide([replace(clip("talk"), digest=twin), *files(2, "bob")])[0])


def test_overlapping_stretches_of_a_file_are_a_leak_and_touching_ones_are_not():
    def stretches(*spans):
        return [
            replace(c, utterance=Utterance("ann", c.name, "talk.wav", span))
            for c, span in zip(files(2), spans, strict=True)
        ]

    assert held_out(stretches((0, 5.02), (5, 9))) == [{"f2"}]
    with pytest.raises(VoxflowError, match="both sides"):
        held_out(stretches((0, 6), (5, 9)))


def test_selectors_that_overlap_are_named_as_the_cause():
    with pytest.raises(VoxflowError, match=r"sa1\.wav fits both `train` and `test`"):
        refuse_leaks(divide(timit(), {"train": {"text": "s*"}, "test": {"text": "sa1"}})[0])
