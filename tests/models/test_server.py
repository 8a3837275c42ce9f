"""What is sent to a model server and made of its replies, against a stand-in."""

import json

import pandas as pd
import pytest
from fake_server import call, plain, refuse, stream
from support import BY_SHOP

from nbagent import Agent, NbagentError, Tool, events
from nbagent.core.results import Usage
from nbagent.core.task import Task
from nbagent.models.server.address import parse_url

TAGGED = '<tool_call>\n{"name": "calculator", "arguments": {"expression": "6*7"}}\n</tool_call>'


def texts(seen, kind):
    return [event.text for event in seen if isinstance(event, kind)]


def test_text_is_streamed_and_usage_is_counted(server):
    server.play(stream("Hello", " there."))
    seen = []
    result = Agent(server.url, tools=[], on_event=seen.append).run("Hi")
    assert texts(seen, events.TextDelta) == ["Hello", " there."]
    assert (result.text, result.usage) == ("Hello there.", Usage(10, 20, 7))
    assert (server.paths, server.bodies[0]["model"]) == (["/v1/chat/completions"], "only")


def test_a_server_that_does_not_stream_is_understood(server):
    server.play(plain(200, {"choices": [{"message": {"content": "Hello."}}]}))
    assert Agent(server.url, tools=[]).run("Hi").text == "Hello."


def test_native_calls_arrive_in_pieces_and_each_gets_its_result(server):
    pieces = [call("calculator", '{"expres'), call("calculator", {"expression": "1/0"}, 1)]
    server.play(stream(*pieces, call(None, 'sion": "2+3"}')), stream("It is 5."))
    result = Agent(server.url, tools=["calculator"]).run("sums")
    assert [(c.status, c.value) for c in result.calls] == [("ok", 5), ("error", None)]
    *_, asked, first, second = server.bodies[1]["messages"]
    assert [c["id"] for c in asked["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert "5" in first["content"]
    assert second["content"].startswith("Error")


def test_a_dotted_name_is_sent_in_a_form_that_hosted_servers_take(server):
    schema = {"type": "object", "properties": {}}
    tools = [Tool.from_schema(name, "One.", schema, lambda: 1) for name in ("a.b", "a_b")]
    server.play(stream(call("a_b_2", {})), stream("Done."))
    result = Agent(server.url, tools=tools).run("go")
    assert {tool["function"]["name"] for tool in server.bodies[0]["tools"]} == {"a_b", "a_b_2"}
    assert [(c.name, c.status) for c in result.calls] == [("a.b", "ok")]


def test_the_prompt_form_can_be_forced(server, sales):
    server.play(stream("Look.\n``", f"`sql\n{BY_SHOP}\n```\nOslo,99"), stream("Here."))
    seen = []
    agent = Agent(f"{server.url}/v1#model=big&calls=prompt", on_event=seen.append)
    result = agent.run("pay by shop", {"sales": sales})
    assert dict(result.value.to_numpy()) == {"Oslo": 40.5, "Rome": 1254.56}
    assert "".join(texts(seen, events.TextDelta)) == "Look.\nHere."
    body = server.bodies[1]
    assert ("tools" in body, body["model"]) == (False, "big")
    roles = [message["role"] for message in body["messages"]]
    assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
    assert "Oslo,99" not in json.dumps(body)


@pytest.mark.parametrize(
    "refusal",
    [
        refuse(400, "library/gemma:2b does not support tools"),
        refuse(400, '"auto" tool choice requires --enable-auto-tool-choice'),
        refuse(500, "tools param requires --jinja flag"),
    ],
)
def test_a_server_without_tool_calls_gets_the_prompt_form_unless_forced(server, refusal):
    server.play(refusal, stream(TAGGED), stream("42."))
    assert Agent(server.url, tools=["calculator"]).run("six sevens").value == 42
    assert ["tools" in body for body in server.bodies] == [True, False, False]
    server.play(refusal)
    with pytest.raises(NbagentError, match="tool"):
        Agent(f"{server.url}#calls=native", tools=["calculator"]).run("six sevens")


def test_fields_that_a_server_refuses_are_left_out(server):
    server.play(
        refuse(400, "Unrecognized request argument supplied: chat_template_kwargs"),
        refuse(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead."),
        stream("Yes."),
    )
    agent = Agent(server.url, tools=[], max_tokens=9)
    assert [agent.run("Hi").text for _ in range(2)] == ["Yes.", "Yes."]
    *_, last = server.bodies
    assert (len(server.bodies), last["max_completion_tokens"]) == (4, 9)
    assert not {"max_tokens", "chat_template_kwargs"} & last.keys()


@pytest.mark.parametrize(
    "broken",
    [
        stream(call("calculator", '{"expression": "6*')),
        stream(call("calculator", '"6*7"')),
        stream(call("calculator", {"sum": "6*7"})),
        stream(call("abacus", {})),
        stream("<tool_call>{'name': 'calculator'}</tool_call>"),
        stream('<tool_call>{"name": "calculator", "expression": "6*7"}</tool_call>'),
        refuse(500, "Failed to parse input at pos 12: <tool_call>"),
    ],
)
def test_a_malformed_call_goes_back_to_the_model(server, broken):
    server.play(broken, stream(call("calculator", {"expression": "6*7"})), stream("42."))
    result = Agent(server.url, tools=["calculator"]).run("six sevens")
    assert ([c.status for c in result.calls], result.value) == (["invalid", "ok"], 42)
    assert server.bodies[1]["messages"][-1]["content"].startswith("Error")


def test_a_call_that_was_cut_off_does_not_run(server, sales):
    server.play(stream("```sql\nSELECT * FROM sales WHERE units > 1", finish="length"))
    result = Agent(f"{server.url}#calls=prompt").run("big ones", {"sales": sales})
    assert (result.stop_reason, result.calls) == ("max_tokens", [])


def test_several_models_are_listed_until_one_is_chosen(server):
    server.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "org/big:7b"}]}
    server.play(stream("Yes."))
    with pytest.raises(NbagentError, match=r"small, org/big:7b\. .*#model=NAME"):
        Agent(server.url).run("Hi")
    Agent(f"{server.url}#model=org/big:7b").run("Hi")
    assert [body["model"] for body in server.bodies] == ["org/big:7b"]


def test_what_is_sent_is_said_once_and_first(server):
    server.play(stream("Yes."))
    said = []

    def listen(event):
        if isinstance(event, events.Notice):
            said.append((event.text, len(server.bodies)))

    for url in (server.url, f"{server.url}/v1#calls=prompt"):
        Agent(url, on_event=listen).run("Hi")
    ((text, requests_before),) = said
    assert f"sample values and tool results are sent to {server.url}" in text
    assert requests_before == 0
    assert "leave this machine, unencrypted" in parse_url("http://gpu.invalid").disclosure
    assert parse_url("https://gpu.invalid").disclosure.endswith("leave this machine.")


@pytest.mark.parametrize("form", ["native", "prompt"])
def test_naming_frames_keeps_all_others_out_of_the_request(server, form):
    pay = pd.DataFrame({"person": ["Quill", "Yarrow"], "salary": [71717, 82828]})
    orders = pd.DataFrame({"item": ["desk"]})
    query = call("sql", {"query": "FROM pay"})
    server.play(stream(query), stream("Quill has 71717."), stream(query), stream("One."))
    agent = Agent(f"{server.url}#calls={form}")
    agent.run("who is paid least?", {"pay": pay, "orders": orders})
    assert "82828" in json.dumps(server.bodies[1])
    agent._perform(Task("count them", {"orders": orders}, {}, only_these_frames=True))
    sent = json.dumps(server.bodies[2:])
    assert "desk" in sent
    assert not [word for word in ("Quill", "Yarrow", "salary", "71717", "82828") if word in sent]


def test_a_large_frame_is_described_and_previewed_but_not_sent(server):
    people = pd.DataFrame({"name": [f"person-{n}" for n in range(5000)]})
    server.play(stream(call("sql", {"query": "FROM people"})), stream("Here."))
    assert len(Agent(server.url).run("list them", {"people": people}).value) == 5000
    assert 0 < json.dumps(server.bodies[-1]).count("person-") < 30


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("http://h:1", "/v1"),
        ("HTTP://h:1/v1/", "/v1"),
        ("https://h/v1/chat/completions", "/v1"),
        ("https://h/team", "/team/v1"),
        ("https://h/v1beta/openai", "/v1beta/openai"),
    ],
)
def test_the_path_is_completed(url, path):
    assert parse_url(url).path == path


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("ftp://h", "not valid"),
        ("http://", "not valid"),
        ("http://me:hunter2@h:port", "not valid"),
        ("http://h#key=hunter2", "Unknown option key"),
        ("http://h#calls=json", "native or prompt"),
    ],
)
def test_a_bad_url_fails_at_once_without_being_quoted(url, cause):
    with pytest.raises(NbagentError, match=cause) as caught:
        Agent(url)
    assert "hunter2" not in str(caught.value)
