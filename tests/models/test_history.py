from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import calculate

from nbagent import NbagentError
from nbagent.core.model import Request, Step, Turn
from nbagent.models.history import as_messages, fit


def size(messages):
    return sum(len(m.text) + sum(map(len, getattr(m, "outputs", ()))) for m in messages)


def fitted(turns, limit):
    return fit(Request("", (), tuple(turns), 1, instructions="RULE"), limit, size)


def test_a_frame_is_described_again_only_when_it_changes():
    turns = [
        Turn("1", {"a": "A"}),
        Turn("2", {"a": "A", "b": "B"}),
        Turn("3", {"a": "A2", "b": "B"}),
    ]
    assert [message.text for message in as_messages(turns)] == ["A\n\n1", "B\n\n2", "A2\n\n3"]


@given(
    st.lists(st.lists(st.integers(0, 900), max_size=5), min_size=1, max_size=9), st.integers(1, 200)
)
def test_any_conversation_fits_and_keeps_its_instructions_and_prompt(outputs, lines):
    turns = [
        Turn(
            f"<{n}>",
            {"t": "column\n" * lines},
            [Step("", (calculate("1"),), ("x" * s,)) for s in sizes],
        )
        for n, sizes in enumerate(outputs)
    ]
    messages = fitted(turns, 600)
    assert size(messages) <= 600
    assert "RULE" in messages[0].text
    assert any(turns[-1].prompt in message.text for message in messages)


def test_a_long_conversation_is_cut_seldom_and_keeps_its_frames():
    turns = [Turn(f"question {n:03}", {"t": "TABLE"}, [Step("x" * 40)]) for n in range(60)]
    openings = [fitted(turns[:end], 1000)[0].text for end in range(1, 61)]
    assert all("TABLE" in opening for opening in openings)
    assert 1 <= sum(a != b for a, b in pairwise(openings)) <= 6


def test_a_prompt_that_cannot_fit_is_refused_and_not_cut():
    with pytest.raises(NbagentError, match="has room for 100"):
        fitted([Turn("x" * 200)], 100)
