"""A server that is dead, silent, locked or full, against a stand-in."""

import itertools
import json
import socket
import threading
import traceback

import pytest
from fake_server import plain, refuse, stall, stream
from support import interrupt

from nbagent import Agent, NbagentError
from nbagent.models import registry
from nbagent.models.server import transport

KEY = "sk-0123456789abcdefghij"


def failure(url, **options):
    with pytest.raises(NbagentError) as caught:
        Agent(url, tools=[], **options).run("Hi")
    assert "\n" not in str(caught.value)
    return caught.value


def test_a_dead_server_is_named():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        assert str(failure(url)).startswith(f"Cannot connect to {url}")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (refuse(401, "Invalid API Key"), "Set NBAGENT_API_KEY"),
        (refuse(404, "no such model"), "#model=NAME"),
        (refuse(429, "too many tokens a minute"), "quota"),
        (refuse(503, "Loading model"), "503 (Loading model)"),
        (plain(502, "<html>\n" + "x" * 9000), "502"),
        (plain(307, ""), "Redirects are not followed"),
        (plain(200, "<html>Sign in</html>"), "other than a chat completion"),
        (plain(200, "[" * 100_000), "other than a chat completion"),
        (plain(200, {}), "no chat completion"),
        (stream("The total is 12", finish=None), "broke off"),
        (stream("The", lambda h: h.event({"error": {"message": "no memory"}})), "no memory"),
        (stream("The", finish="content_filter"), "content_filter"),
        (stream(), "empty reply"),
        (lambda handler: None, "broke off"),
    ],
)
def test_a_fault_is_one_short_line_and_the_next_run_works(server, answer, words):
    server.play(answer, stream("Yes."))
    message = str(failure(server.url))
    assert words in message
    assert server.url in message
    assert len(message) < 350
    assert Agent(server.url).run("Hi").text == "Yes."


@pytest.mark.parametrize("answer", [stall, stream("The", stall)], ids=["at once", "midway"])
def test_a_silent_server_is_given_up(server, monkeypatch, answer):
    monkeypatch.setattr(transport, "SECONDS_OF_SILENCE", 1)
    server.play(answer)
    assert "sent nothing for" in str(failure(server.url))
    assert server.dropped.wait(30)


@pytest.mark.parametrize("answer", [stall, stream("The", stall)], ids=["at once", "midway"])
def test_cancel_and_interrupt_hang_up(server, answer):
    def when_stalled(action):
        server.stalled.clear()
        server.dropped.clear()
        threading.Thread(target=lambda: server.stalled.wait(30) and action()).start()

    server.play(answer)
    agent = Agent(server.url)
    when_stalled(agent.cancel)
    assert agent.run("Hi").stop_reason == "cancelled"
    assert server.dropped.wait(30)
    when_stalled(interrupt)
    with pytest.raises(KeyboardInterrupt):
        agent.run("Hi")
    assert server.dropped.wait(30)


def endless(deltas):
    def answer(handler):
        handler.begin(200, "text/event-stream")
        for delta in deltas:
            handler.event({"choices": [{"delta": delta}]})

    return answer


def test_a_reply_with_no_end_is_cut(server, monkeypatch):
    server.play(endless(itertools.repeat({"content": "again and "})))
    assert Agent(server.url).run("Hi").stop_reason == "repeating"
    words = map("".join, itertools.product("abcdefgh", repeat=9))
    server.play(endless({"content": f"{word} " * 9} for word in words))
    assert Agent(server.url).run("Hi").stop_reason == "max_tokens"
    monkeypatch.setattr(transport, "MOST_BYTES", 20_000)
    for answer in (endless(itertools.repeat({})), plain(200, " " * 30_000)):
        server.play(answer)
        assert "more than 20 kB" in str(failure(server.url))


@pytest.mark.parametrize("key", [KEY, "s3cret"])
@pytest.mark.parametrize("code", [200, 401])
def test_the_key_is_sent_and_never_shown(server, monkeypatch, key, code):
    monkeypatch.setenv("NBAGENT_API_KEY", f"{key}\n")
    server.play(plain(code, f"{'x' * 55} Incorrect key: {key}"))
    seen = []
    error = failure(server.url, on_event=seen.append)
    assert server.headers[0]["Authorization"] == f"Bearer {key}"
    assert "Incorrect key" in str(error)
    shown = [traceback.format_exception(error), seen, server.bodies]
    assert key[:6] not in repr(shown)


def test_a_password_in_the_url_is_sent_and_never_shown(server):
    server.play(refuse(401, f"not {KEY}, nor hunter2"))
    url = server.url.replace("//", "//me:hunter2@") + f"?key={KEY}"
    shown = f"{failure(url)} {registry.resolve(url).id} {registry.resolve(url)}"
    assert server.headers[0]["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert server.paths == [f"/v1/chat/completions?key={KEY}"]
    assert KEY not in shown
    assert "hunter2" not in shown


def test_a_placeholder_key_is_not_masked_in_prompts(server, monkeypatch):
    monkeypatch.setenv("NBAGENT_API_KEY", "EMPTY")
    server.play(stream("Yes."))
    agent = Agent(server.url, tools=[])
    for _ in range(2):
        agent.run("count the EMPTY shelves")
    assert server.bodies[1]["messages"][-1]["content"] == "count the EMPTY shelves"


def test_a_key_that_no_header_can_hold_is_refused(server, monkeypatch):
    monkeypatch.setenv("NBAGENT_API_KEY", "first\nsecond")
    assert str(failure(server.url)).startswith("NBAGENT_API_KEY has a character")


def with_room_for(characters):
    def answer(handler):
        too_long = len(json.dumps(handler.body["messages"])) > characters
        (refuse(400, "the maximum context length is 512") if too_long else stream("Yes."))(handler)

    return answer


@pytest.mark.parametrize("told", [False, True], ids=["refused", "NBAGENT_CONTEXT"])
def test_a_long_conversation_loses_its_start_and_keeps_its_instructions(server, monkeypatch, told):
    if told:
        monkeypatch.setenv("NBAGENT_CONTEXT", "1000")
    server.play(with_room_for(3000))
    agent = Agent(server.url, tools=[], instructions="Revenue is net.")
    assert {agent.run(f"Question {n}: {'why ' * 80}").text for n in range(20)} == {"Yes."}
    last = json.dumps(server.bodies[-1])
    kept = [text in last for text in ("Question 0:", "Question 19:", "Revenue is net.")]
    assert (kept, len(server.bodies)) == ([False, True, True], 20 if told else 21)


def test_a_prompt_that_can_never_fit_is_refused(server):
    server.play(with_room_for(10))
    assert "do not fit the context" in str(failure(server.url))
