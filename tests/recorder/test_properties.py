"""A download may come from a stranger, and an upload from anywhere."""

import json
import os
from math import inf, nan

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onboard.forecast.manifest import BUNDLED_MODEL
from onboard.inputs.reader import Reader
from onboard.inputs.recording import Bookmark, RecordingText, RunReader, Turn, notes_in, read_head
from onboard.messages import Faults, PositionReport
from tests.recorder.mutations import SEEDS, check_any_upload, check_any_voyage
from tests.recorder.test_transfers import zipped

EXAMPLES = int(os.environ.get("EXAMPLES", "40"))
examples = settings(max_examples=EXAMPLES, deadline=None, database=None, suppress_health_check=list(HealthCheck))
ODD = [
    0,
    -1,
    255,
    2**31,
    2**63 - 1,
    -(2**63),
    0.0,
    -1e9,
    3.9e9,
    1e300,
    inf,
    -inf,
    nan,
    "",
    "../x",
    b"\xff" * 32,
    [],
    None,
]
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), st.binary(max_size=4)), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def edited(data, changes):
    for share, cut, put in changes:
        at = int(share * len(data))
        data = data[:at] + put + data[at + cut :]
    return data


def with_an_odd_value(tree, random):
    """One leaf changed, also within the parts that are packed again."""
    if isinstance(tree, bytes) and tree[:1] == b"\x91":
        return msgspec.msgpack.encode(with_an_odd_value(msgspec.msgpack.decode(tree), random))
    if not (isinstance(tree, dict | list) and tree):
        return random.choice([odd for odd in ODD if type(odd) is type(tree)] * 9 + ODD)
    keys = list(tree) if isinstance(tree, dict) else range(len(tree))
    [key] = random.choices(keys, [min(len(repr(tree[key])), 2000) for key in keys])
    tree[key] = with_an_odd_value(tree[key], random)
    return tree


@examples
@given(st.sampled_from(SEEDS), edits)
def test_any_damage_gives_a_replay_or_a_refusal(folder, seed, changes):
    check_any_voyage(edited(seed, changes), folder)


@examples
@given(st.randoms(use_true_random=True))
def test_so_does_any_value_in_a_checkpoint(folder, random):
    title, _, packed = SEEDS[1].partition(b"\n")
    check_any_voyage(
        title + b"\n" + msgspec.msgpack.encode(with_an_odd_value(msgspec.msgpack.decode(packed), random)), folder
    )


@examples
@given(st.randoms(use_true_random=True))
def test_so_does_any_value_in_a_note(folder, random):
    notes = {
        b"utc": [1.0], b"routes": [2900.0, True, [[831_640, 0, 5]]], b"faults": [[["input", "gone"]]], b"mute": [60.0],
        b"acknowledge": [[["own-fix", None]]], b"ignore": [5, True], b"profile": ["harbour"], b"model": ["kalman"],
        b"ship": [2890.0, 5, 54.2, 10.0, 10.0, 180.0, 180.0, 0.0, 0, 0], b"until": [],
        b"beacon": [972000001, "MOB", 54.0, 10.0, False],
        b"checkpoint": [], b"run": ["run", 5], b"scorecard": [{"trust": [1.0]}],
    }  # fmt: skip
    word, lines = random.choice(list(notes)), SEEDS[0].splitlines(keepends=True)
    fields = json.dumps(with_an_odd_value([2900.0, *notes[word]], random), default=repr).encode()
    lines.insert(random.randrange(3, len(lines)), b"# %s %s\n" % (word, fields))
    check_any_voyage(b"".join(lines), folder)


@examples
@given(edits)
def test_any_damage_to_a_zipped_model_is_refused_or_harmless(folder, changes):
    check_any_upload(edited(zipped(BUNDLED_MODEL, weights=b"-", seen=b"-", model=b"net"), changes), folder / "incoming")


@given(
    st.text() | st.sampled_from(["$GPGLL,5400.0,N,01000.0,E*50", '{"updates":1}', "\n# mute [1,60]", "%41 09F80103#00"])
)
def test_any_text_in_a_note_comes_back_and_is_nothing_to_other_readers(text):
    told = Faults(5.0, (("input", text),))
    written, reader = RecordingText().of([Turn(Bookmark(5.0, "run", 0), [told])], 1e9), Reader()
    assert list(RunReader().entries([written], read_head(written, ""))) == [[told]]
    assert (reader.feed(written) + reader.finish(), reader.sentences, dict(reader.rejections)) == ([], 0, {})


def test_a_note_of_a_ship_with_an_impossible_status_is_passed_over():
    lines = SEEDS[0].splitlines(keepends=True)
    lines.insert(len(lines) - 1, b"# ship [2900.0, 2890.0, 5, 54.2, 10.0, 10.0, 180.0, 180.0, 0.0, -1, 0]\n")
    assert not any(notes_in([b"".join(lines)], PositionReport))
    assert any(notes_in([b"".join(lines).replace(b" -1, 0]", b" 1, 0]")], PositionReport))
