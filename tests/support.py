"""Helpers that tests share."""

import gc
import signal
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from nbagent import Agent, ToolCall
from nbagent.events import TextDelta
from nbagent.testing import ScriptedModel

ROOT = Path(__file__).parent.parent
TINY = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
BY_SHOP = 'SELECT shop, sum("Gross Pay") AS pay FROM sales GROUP BY shop'
ENDLESS = "SELECT sum(a.range * b.range % 7) FROM range(1000000) a, range(10000000) b"


def sql(query):
    return ToolCall("sql", {"query": query})


def write(frame, path):
    return ToolCall("write_table", {"frame": frame, "path": path})


def calculate(expression):
    return ToolCall("calculator", {"expression": expression})


class RecordingModel(ScriptedModel):
    """Keeps the text that a real model would have been sent."""

    def __init__(self, script):
        super().__init__(script)
        self.requests, self.seen = [], []

    def _reply(self, request, emit, cancel):
        self.requests.append(request)
        self.seen.append(f"{request.instructions}{request.turns}")
        return super()._reply(request, emit, cancel)


class LocalLike(RecordingModel):
    """It gives its replies a probability, as only a local model does."""

    sureness = 1.0

    def _reply(self, request, emit, cancel):
        return replace(super()._reply(request, emit, cancel), sureness=self.sureness)


def play(script, frames=None, prompt="go", params=None, **options):
    return Agent(ScriptedModel(script), **options).run(prompt, frames, params)


def check_a_streamed_answer(model):
    """Gives the agent and its first result, for a follow-up."""
    seen = []
    agent = Agent(model, tools=[], max_tokens=30, on_event=seen.append)
    result = agent.run("What is the capital of France?")
    pieces = [event.text for event in seen if isinstance(event, TextDelta)]
    assert "Paris" in result.text
    assert len(pieces) > 1
    assert "".join(pieces).strip() == result.text
    return agent, result


def query(text, **frames):
    return Agent().call("sql", {"query": text}, frames)


def rows(text, **frames):
    result = query(text, **frames)
    assert result.status == "ok", result.error
    return rows_of(result.value)


def rows_of(frame):
    return [tuple(row) for row in frame.astype(object).to_numpy().tolist()]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


@contextmanager
def after(seconds, action):
    timer = threading.Timer(seconds, action)
    # Python discards an interrupt that arrives in one of the collector's callbacks.
    gc.disable()
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        gc.enable()


def interrupt():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
