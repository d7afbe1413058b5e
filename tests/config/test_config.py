"""The config as users type it, read through its layers."""

import pytest

from voxflow.base.errors import VoxflowError
from voxflow.config import document
from voxflow.config.run import gather, validate


@pytest.fixture(autouse=True)
def _empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, *, encoding="utf-8", **overrides):
    with open("mine.yaml", "wb") as file:
        file.write(text.encode(encoding))
    return validate(*gather("mine.yaml", overrides))


def in_study(settings):
    return f"run: s\nstudies:\n  s: {{systems: {{}}, {settings}}}\n"


def in_system(settings):
    return f"run: s\nstudies:\n  s:\n    systems:\n      - {{}}\n      - {{{settings}}}\n"


def systems(entries):
    return load(f"studies: {{s: {{systems: {entries}}}}}").studies["s"].systems


def refusal(text, **overrides):
    with pytest.raises(VoxflowError) as caught:
        load(text, **overrides)
    assert "mine.yaml" in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("name", ["overview", *document.shipped_names("preset")])
def test_every_shipped_study_is_valid(name):
    config = validate(*gather(None, {"run": name}))
    assert list(config.selected) == [name]
    assert config.selected[name].systems


def test_lists_sweep_in_order_at_any_depth():
    found = systems("{features: [lpcc, {coefficients: [8, 16]}], model: {kind: [vq, gmm], components: 4}}")
    expected = [(f, m) for f in ("lpcc-12", "mfcc-8", "mfcc-16") for m in ("vq-4", "gmm-4")]
    assert [(system.features.name, system.model.name) for system in found] == expected


def test_a_setting_without_effect_makes_no_second_system():
    assert len(systems("{model: {kind: [vq, gmm], iterations: [5, 10]}}")) == 3
    assert len(systems("{features: {kind: [mfcc, lpcc], filters: [20, 30], silence_db: [20, 30]}}")) == 3


def test_a_recipe_is_changed_setting_by_setting(tmp_path, monkeypatch):
    (tmp_path / "recipes").mkdir()
    (tmp_path / "recipes/plain.yaml").write_text("features: {kind: lfcc, deltas: 1}\nnorm: t")
    (tmp_path / "recipes/classic.yaml").write_text("{}")
    monkeypatch.setattr(document, "PRESETS", tmp_path)
    found = systems("{recipe: plain, features: {deltas: [0, 2]}}")
    assert [(s.features.kind, s.features.deltas, s.norm) for s in found] == [
        ("lfcc", 0, "t"),
        ("lfcc", 2, "t"),
    ]
    assert "Did you mean `plain`" in refusal(in_system("recipe: plane"))


@pytest.mark.parametrize(
    ("text", "where", "nearest"),
    [
        ("resluts: x", "resluts", "results"),
        ("corpus: {patern: x}", "corpus:", "pattern"),
        ("report: {Title: x}", "report:", "title"),
        ("run: antel", "run:", "antal"),
        (in_study("segments: 1"), "studies.s:", "segment_s"),
        (in_study("split: {fold: 2}"), "studies.s.split:", "folds"),
        (in_study("conditions: {loud: {degrade: {snr: 3}}}"), "conditions.loud.degrade:", "snr_db"),
        (in_study("class_profile: {features: {hop: 3}}"), "class_profile.features:", "hop_ms"),
        (in_system("phoneclass: all"), "entry 2:", "phone_class"),
        (in_system("features: {coeficients: [1, 2]}"), "entry 2: features:", "coefficients"),
        (in_system("limit: {train: 1}"), "entry 2: limit:", "train_s"),
        (in_system("fuse: {a: {model: {component: 1}}}"), "entry 2: fuse.a.model:", "components"),
        (in_system("enroll_on: {a: {copies: {b: {nose: pink}}}}"), "entry 2: enroll_on.a.copies.b:", "noise"),
    ],
)
def test_a_misspelt_key_is_placed_and_the_nearest_offered(text, where, nearest):
    message = refusal(text)
    assert where in message
    assert f"Did you mean `{nearest}`?" in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            in_system("features: plp"),
            "features.kind: should be `encoder`, `fbank`, `files`, ",
        ),
        (
            in_system("features: {frame_ms: 32ms}"),
            "should be a number such as 0.5, without a unit, not `32ms`.",
        ),
        ("report:\n  confidence: 0,95", "report.confidence: should be a number such as 0.5"),
        (
            in_system("features: {sample_rate: 16}"),
            "should be `auto` or `native`, or at least 4000, not `16`.",
        ),
        (in_system("features: {hop_ms: nan}"), "should be a finite number"),
        (in_system("features: {coefficients: 24}"), "Set `filters` to 25 or more."),
        (in_system("model: {components: 2.5}"), "should be a whole number"),
        (in_system("model: {components: }"), "model.components: has no value."),
        (in_system("features: {log_base: }"), "log_base: has no value."),
        (in_system("model: {components: []}"), "entry 2 sweeps over an empty list"),
        (in_system("limit: 3"), "limit: should be `key: value` pairs, not `3`."),
        (in_system("features: {kind: lpcc, amplitude: energy}"), "Use `peak` with LPCC."),
        (in_system("model: {kind: supervector, components: 512}"), "the limit is 4,096"),
        (in_system(f"model: {{components: {[*range(1, 51)]}, iterations: {[*range(50)]}}}"), "2,501 systems"),
        (in_study("segment_s: [1, 2s]"), "segment_s: `2s` is not a segment length."),
        (in_study("segment_s: []"), "segment_s: has no value."),
        (in_study("split: {held_out: 2, folds: 3}"), "Keep one."),
        (in_study("split: {held_out: 2, test_share: 0.5}"), "Keep one."),
        (in_study("split: {by: roles, test_share: 0.5}"), "`by: roles` takes no"),
        (in_study("split: {by: file, test: {text: a}}"), "either `train` and `test`, or `by`"),
        (in_study("conditions: {a: {test: {same_text: maybe}}}"), "`same_text` takes `yes` or `no`"),
        ("studies: {s: }", "studies.s.systems: this setting is required."),
        ("corpus:\n  pattern: {speaker}", "text in braces needs quotes"),
        ("corpus:", "corpus.path: has no value."),
        ("phone_classes: {stops/affricates: p t ch}", "`stops/affricates` cannot name a class"),
        ("phone_classes: {all: p t}", "`all` cannot name a class"),
        ("seed: 1\nrun: antal\nseed: 2", "line 3: `seed` is set twice"),
        ("report:\n\ttitle: x", "line 2"),
        ("corpus:demo", "a space after each colon"),
    ],
)
def test_a_wrong_value_is_explained_in_plain_words(text, words):
    assert words in refusal(text)


def test_each_mistake_has_a_line_that_names_its_entry():
    lines = refusal(in_system("features: plp, model: {components: 0}")).splitlines()[1:]
    assert ["entry 2: " in line for line in lines] == [True, True]


def test_names_stay_as_typed():
    names = ["007", "no", "NA", "1.10", "1e3", "2024-01-02", "12:30", "On"]
    config = load(in_study(f"speakers: {{speaker: [{', '.join(names)}]}}, conditions: {{no: , 007: }}"))
    assert config.studies["s"].speakers == {"speaker": names}
    assert list(config.studies["s"].conditions) == ["no", "007"]
    assert load("corpus: 007\nphone_classes:\n  glides: [y, n]\n  pause: h# pau").phone_classes == {
        "glides": ["y", "n"],
        "pause": ["h#", "pau"],
    }
    assert load(in_study("segment_s: [0.50, 1, file]")).studies["s"].segment_s == ["0.50", "1", "file"]


def test_keywords_take_any_case_and_users_text_keeps_its_own():
    typed = systems("{group: MFCC, features: {kind: MFCC, sample_rate: Native, c0: Yes}, model: VQ}")
    assert typed == systems("{group: MFCC, features: {sample_rate: native, c0: true}, model: vq}")
    assert typed[0].group == "MFCC"


def test_optional_text_may_be_blank():
    assert load(in_study("description: ")).studies["s"].description == ""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("newline", "space"), [("\n", " "), ("\r\n", "\xa0")])
def test_any_editor_or_web_page_gives_the_same_config(encoding, newline, space):
    text = "run:\n  - antal\nreport:\n  title: Zoë\nphone_classes: {glides: [w, y]}\n"
    assert load(text.replace("\n", newline).replace(" ", space), encoding=encoding) == load(text)


def test_later_layers_win_key_by_key():
    config = load("corpus: {path: a, skip_bad: yes}\nseed: 1\nreport: {title: T}", corpus="b", seed=2)
    assert (config.corpus.path, config.corpus.skip_bad, config.seed) == ("b", True, 2)
    assert (config.report.title, config.run) == ("T", ["overview"])
    assert load("# nothing yet") == validate(*gather(None, {}))


def test_a_mistake_under_a_later_layer_is_replaced_or_named():
    assert load("report: x", report={"title": "T"}).report.title == "T"
    assert "report: should be `key: value` pairs" in refusal("report: x")


def test_the_working_folders_config_is_read_unless_another_is_named(tmp_path):
    (tmp_path / "config.yaml").write_text("seed: 5")
    assert (validate(*gather(None, {})).seed, load("results: out").seed) == (5, 0)


@pytest.mark.parametrize("name", ["overview", "antal"])
def test_a_study_replaces_one_of_its_name_whole(name):
    study = load(f"run: {name}\nstudies: {{{name}: {{systems: {{model: vq}}}}}}").selected[name]
    assert (len(study.systems), study.description, study.tables) == (1, "", None)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("[vowels, nasals]", ["vowels nasals"]),
        ("vowels nasals", ["vowels nasals"]),
        ("[vowels nasals, stops]", ["vowels nasals", "stops"]),
        ("[[vowels, nasals], [iy, n]]", ["vowels nasals", "iy n"]),
    ],
)
def test_a_list_of_classes_to_equalise_is_one_set(typed, meant):
    found = systems(f"{{limit: {{equal_among: {typed}}}}}")
    assert [system.limit.equal_among for system in found] == meant


def test_the_short_form_of_a_kind_keeps_a_recipes_settings():
    (short,) = systems("{recipe: default, model: map, features: lfcc}")
    assert [short] == systems("{recipe: default, model: {kind: map}, features: {kind: lfcc}}")
    assert (short.model.components, short.model.relevance, short.features.coefficients) == (16, 8, 32)
