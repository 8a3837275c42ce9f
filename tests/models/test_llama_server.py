"""llama.cpp's own server on loopback. Only the 3B model's tests depend on what a model says."""

import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import httpx2
import pytest
from support import check_a_streamed_answer, wait_for

from nbagent import Agent, NbagentError, events
from nbagent.core.resources import usable_cores
from nbagent.models import fetch, registry

pytestmark = pytest.mark.skipif(
    not shutil.which("llama-server"),
    reason="llama-server is not on the PATH; .ci/install adds it where micromamba is installed",
)

KEY = "sk-0123456789abcdefghij"
STORY = "Tell me a long story about a dragon."
# The SmolLM models' own templates drop tool calls, which this one keeps.
WITH_CALLS = """\
{%- for message in messages %}
{{- '<|im_start|>' + ('user' if message.role == 'tool' else message.role) + '\\n' }}
{%- if message.role == 'assistant' %}{{ PREFIX }}{% endif %}
{{- message.content or '' }}
{%- if loop.first and tools %}
{{- '\\n\\nCall these tools in <tool_call> tags:\\n<tools>\\n' }}
{%- for tool in tools %}{{ tool | tojson }}{{ '\\n' }}{% endfor %}{{ '</tools>' }}
{%- endif %}
{%- for call in message.tool_calls or [] %}
{{- '<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' }}
{{- call.function.arguments | tojson }}{{ '}\\n</tool_call>' }}
{%- endfor %}
{{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\\n' + PREFIX }}{% endif %}"""


@contextmanager
def serving(gguf, *options):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = ["llama-server", "-m", gguf, "--host", "127.0.0.1", "--port", port, "--offline"]
    command += ["--api-key", KEY, "--parallel", 1, "--threads", usable_cores(), *options]

    def ready():
        assert process.poll() is None, "llama-server ended"
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{url}/health", trust_env=False).is_success

    with subprocess.Popen(list(map(str, command))) as process:
        try:
            wait_for(ready, 300)
            yield url
        finally:
            process.kill()


def with_calls(prefix=""):
    return "--chat-template", WITH_CALLS.replace("PREFIX", repr(prefix))


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("NBAGENT_API_KEY", KEY)


@pytest.fixture(scope="module")
def url(tiny_gguf):
    with serving(tiny_gguf, "--ctx-size", 1024) as address:
        yield address


@pytest.fixture
def bodies(monkeypatch):
    """The chat requests that are sent."""
    from nbagent.models.server.transport import Transport

    sent, send = [], Transport.payloads

    def recording(self, path, body, cancel):
        sent.extend(filter(None, [body]))
        return send(self, path, body, cancel)

    monkeypatch.setattr(Transport, "payloads", recording)
    return sent


def test_text_is_streamed_and_counted(url):
    agent, first = check_a_streamed_answer(url)
    assert agent.run("And of Italy?").usage.cached_tokens >= first.usage.prompt_tokens > 0
    story = Agent(url, tools=[], max_tokens=5).run(STORY)
    assert (story.stop_reason, story.usage.generated_tokens) == ("max_tokens", 5)


def test_a_wrong_key_is_refused(url, monkeypatch):
    monkeypatch.setenv("NBAGENT_API_KEY", "wrong")
    with pytest.raises(NbagentError, match=r"401 .* Set NBAGENT_API_KEY"):
        Agent(url).run("Hi")


def test_cancelling_frees_the_server(url):
    def cancel(event):
        if isinstance(event, events.TextDelta):
            agent.cancel()

    agent = Agent(url, tools=[], on_event=cancel)
    assert agent.run(STORY).stop_reason == "cancelled"
    assert Agent(url, tools=[], max_tokens=3).run("Hi").text


def test_a_long_conversation_is_trimmed_and_leaves_room_to_reply(url):
    agent = Agent(url, tools=[], max_tokens=20)
    results = [agent.run(f"{'Well, ' * 100}story {n}. {STORY}") for n in range(8)]
    assert sum(result.usage.prompt_tokens for result in results) > 1024
    assert all(r.stop_reason == "answer" or r.usage.generated_tokens == 20 for r in results)
    with pytest.raises(NbagentError, match="do not fit the context"):
        agent.run("why " * 2000)


def test_a_template_without_calls_gets_the_prompt_form(url, bodies, sales):
    agent = Agent(url, tools=["sql"], max_steps=2, max_tokens=60)
    assert agent.run("total units", {"sales": sales}).usage.generated_tokens
    assert not any("tools" in body for body in bodies)
    assert "```sql" in bodies[-1]["messages"][0]["content"]


@pytest.mark.parametrize("option", ["", "#calls=prompt"], ids=["native", "prompt"])
def test_a_call_runs_and_its_result_goes_back(tiny_gguf, bodies, sales, option):
    with serving(tiny_gguf, "--ctx-size", 4096, *with_calls()) as url:
        agent = Agent(url + option, tools=["sql"], max_steps=2, max_tokens=80)
        result = agent.run("median units", {"sales": sales})
    assert result.calls[0].name == "sql"
    assert [("tools" in body) for body in bodies] == [not option] * 2
    assert bodies[1]["messages"][-1]["role"] == ("user" if option else "tool")


@pytest.mark.model3b
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("native", [False, True], ids=["prompt", "native"])
def test_the_3b_model_answers_about_a_frame(bodies, sales, native):
    gguf = fetch.fetch(registry.resolve("smollm3:3b"), lambda event: None)
    options = with_calls("<think>\n\n</think>\n") if native else ()
    answers = {
        "total units by shop": {"Oslo": 4, "Rome": 6},
        "average gross pay by shop": {"Oslo": 20.25, "Rome": 627.28},
        "which shop sold most units?": {"Rome": 6},
    }
    with serving(gguf, "--ctx-size", 8192, *options) as url:
        results = {ask: Agent(url, tools=["sql"]).run(ask, {"sales": sales}) for ask in answers}
    # Without the grammar it may give up after a failed query. That has to bring a warning.
    trusted = {ask: result.value for ask, result in results.items() if not result.warnings}
    print(f"{len(trusted)} of {len(answers)} answered")
    assert len(trusted) >= 2
    for ask, value in trusted.items():
        assert dict(value.to_numpy()) == pytest.approx(answers[ask])
    assert ("tools" in bodies[0]) == native
