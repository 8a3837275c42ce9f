"""Reasoning, prose and calls stay apart, however a server cuts its stream."""

import itertools
import json

import pytest
from fake_server import refuse, stream
from hypothesis import given
from hypothesis import strategies as st

from nbagent import Agent, ToolCall, events
from nbagent.core.model import Request, ToolSpec, Turn
from nbagent.models.server.chunks import Chunk
from nbagent.models.server.listening import THOUGHT_TOKENS, Listening

SQL = ToolSpec("sql", "Query.", {"properties": {"query": {}}}, "sql")
REQUEST = Request("", (SQL, ToolSpec("note", "Note.", {})), (Turn("go"),), 999, think=True)
SCRAPS = ["<think>", "</think>", "<tool_call>", "</tool_call>", "```", "sql\n", "SELECT ", "{", "}"]
SCRAPS += ['"name": "note"', '"arguments": ', ",", "[", "<", " ", "\n", "word", "é"]
TEXTS = st.lists(st.sampled_from(SCRAPS), max_size=12).map("".join)


def shown(seen, kind=events.TextDelta):
    starts = [i for i, event in enumerate(seen) if isinstance(event, events.StepStarted)]
    return "".join(e.text for e in seen[max(starts, default=0) :] if isinstance(e, kind)).strip()


def hear(pieces):
    seen = []
    listening = Listening(REQUEST, seen.append, native=False, extended=False)
    for piece in pieces:
        listening.hear(Chunk.model_validate({"choices": [{"delta": {"content": piece}}]}))
    listening.hear(Chunk(), done=True)
    reply = listening.reply()
    assert shown(seen) == reply.text
    return reply.text, reply.calls


@given(TEXTS)
def test_any_text_reads_the_same_whole_or_letter_by_letter(text):
    assert hear(text) == hear([text])


@given(TEXTS)
def test_an_argument_may_hold_any_marker(text):
    written = json.dumps({"name": "note", "arguments": {"text": text}})
    reply = f"<think>Hm.</think>See.<tool_call>{written}</tool_call>"
    assert hear(reply) == ("See.", (ToolCall("note", {"text": text}),))


def thinking(server, **options):
    seen = []
    result = Agent(server.url, tools=[], on_event=seen.append, **options).run("Hi", think=True)
    assert shown(seen) == result.text
    return result, "".join(e.text for e in seen if isinstance(e, events.ThoughtDelta)), seen


@pytest.mark.parametrize(
    "deltas",
    [
        [{"reasoning_content": "Let me "}, {"reasoning_content": "see."}, "Hello."],
        [{"reasoning": "Let me see."}, "Hello."],
        list("\n<think>Let me see.</think>\n\nHello."),
        list("Let me see.</think>Hello."),
    ],
)
def test_reasoning_is_reported_if_asked_for_and_is_never_the_answer(server, deltas):
    server.play(stream(*deltas))
    result, thought, _ = thinking(server, max_tokens=20)
    assert (result.text, thought) == ("Hello.", "Let me see.")
    seen = []
    assert Agent(server.url, on_event=seen.append).run("Hi").text == "Hello."
    assert not shown(seen, events.ThoughtDelta)
    assert [b["chat_template_kwargs"]["enable_thinking"] for b in server.bodies] == [True, False]
    assert server.bodies[0]["max_tokens"] == 20 + THOUGHT_TOKENS
    assert "Let me see" not in json.dumps(server.bodies)


def test_reasoning_past_its_budget_is_handed_back_for_an_answer(server):
    steps = ({"reasoning_content": f"{n} "} for n in range(THOUGHT_TOKENS * 2))
    server.play(stream(*steps), stream("Hello."))
    result, thought, _ = thinking(server)
    assert (result.text, result.stop_reason) == ("Hello.", "answer")
    assert len(thought.split()) == THOUGHT_TOKENS + 1
    assert thought[-99:] in server.bodies[1]["messages"][-1]["content"]
    assert server.bodies[1]["chat_template_kwargs"] == {"enable_thinking": False}


def test_the_answer_cannot_spend_the_budget_for_reasoning(server):
    words = map("".join, itertools.permutations("abcd "))
    server.play(stream({"reasoning": "Hm."}, *words))
    assert thinking(server, max_tokens=9)[0].stop_reason == "max_tokens"


def test_reasoning_that_never_closes_is_not_an_answer(server):
    server.play(stream("<think>It might be 12", finish="length"))
    result = thinking(server)[0]
    assert (result.text, result.stop_reason) == ("", "max_tokens")


def test_a_model_that_cannot_reason_answers_and_says_so(server):
    server.play(refuse(400, '"gemma" does not support thinking'), stream("Hello."))
    result, _, seen = thinking(server)
    assert result.text == "Hello."
    assert any("no reasoning" in e.text for e in seen if isinstance(e, events.Notice))
