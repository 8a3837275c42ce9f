"""Each format's grammar and parser, over a byte vocabulary that has the format's own markers."""

import inspect
import json
import random
from dataclasses import replace

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper
from support import calculate, sql, write

from nbagent import ToolCall, catalog
from nbagent.core.model import Request, Step, ToolSpec
from nbagent.models.sampling import Sampler, is_looping
from nbagent.models.wire import choose_wire
from nbagent.models.wire.base import Markup, UserMessage

TAGS = ["<tool_call>", "</tool_call>"]
GLM = ["<|observation|>", "<arg_key>", "</arg_key>", "<arg_value>", "</arg_value>", *TAGS]
HARMONY = ["<|channel|>", "<|call|>", "<|message|>", "<|start|>", "<|end|>", "<|constrain|>"]
OTHER = "{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}[assistant]"
FAMILIES = {
    "smollm2": ("llama", "<|im_start|>", []),
    "smollm3": ("smollm3", "<|im_start|>", TAGS),
    "qwen3": ("qwen3", "<|im_start|> enable_thinking", TAGS),
    "glm": ("deepseek2", "", GLM),
    "harmony": ("gpt-oss", "", HARMONY),
    "other": ("gemma", OTHER, []),
}
BOOKING = {
    "type": "object",
    "properties": {
        "size": {"enum": ["small", "large"]},
        "nights": {"type": "integer", "minimum": 1, "maximum": 9},
        "code": {"type": "string"},
        "guests": {"type": "array", "items": {"$ref": "#/$defs/Guest"}, "maxItems": 2},
    },
    "required": ["size", "nights"],
    "$defs": {"Guest": {"type": "object", "properties": {"adult": {"type": "boolean"}}}},
}
TOOLS = (
    *(ToolSpec(t.name, t.description, t.parameters, t._traits.fence) for t in catalog()),
    ToolSpec("hotel.book", "Book.", BOOKING),
)
REQUEST = Request("Be brief.", TOOLS, (), 100)
END = 256


class Family:
    def __init__(self, name):
        architecture, template, markers = FAMILIES[name]
        self.specials = {marker: END + 1 + index for index, marker in enumerate(markers)}
        self.wire = choose_wire(architecture, template, self.specials, "<s>", "</s>")
        self.pieces = [*(bytes([b]) for b in range(256)), b"<end>", *(m.encode() for m in markers)]
        self.tokens = [b"\xff" + p if i >= END else p for i, p in enumerate(self.pieces)]
        self.eos_token_id, self.bos_token_id = END, None
        self.tokenizer = LLTokenizer(TokenizerWrapper(self))

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())

    def accepts(self, text, request=REQUEST):
        tokens = []
        while text:
            marker = next((m for m in self.specials if text.startswith(m)), None)
            tokens += [self.specials[marker]] if marker else self(text[0])
            text = text[len(marker or text[0]) :]
        matcher = LLMatcher(self.tokenizer, self.wire.grammar(request), log_level=0)
        assert not matcher.is_error(), matcher.get_error()
        return matcher.consume_tokens(tokens) and matcher.is_accepting()

    def spelled(self, call):
        return "".join(self.wire._tagged(call))


@pytest.fixture(scope="module", params=FAMILIES)
def family(request):
    return Family(request.param)


@pytest.mark.parametrize("seed", range(12))
def test_a_model_of_pure_noise_can_only_write_valid_calls(family, seed):
    rng = np.random.default_rng(seed)
    tool = random.Random(seed).choice(TOOLS)
    request = replace(REQUEST, tools=(tool,), owed=tool.name)
    sampler = Sampler(family.tokenizer, family.wire.grammar(request), {END}, {})
    # A lean towards closing marks, so that the noise ends.
    lean = np.array([1.5 * (i >= END or chr(i) in '"]}`,') for i in range(len(family.pieces))])
    data = b""
    while tokens := sampler.pick(rng.normal(size=len(lean)) + lean):
        data += b"".join(family.pieces[token] for token in tokens)
    calls = family.wire.parse(data.decode(), request.tools)
    assert calls
    for call in calls:
        assert call.name == tool.name
        jsonschema.validate(call.args, tool.parameters)


def test_a_detour_is_only_for_a_replys_first_token(family):
    a, b, c = b"abc"
    sampler = Sampler(family.tokenizer, "start: /[a-c]+/", {END}, {b: [c]})
    sampler.accept([a])
    assert sampler.pick(np.eye(len(family.pieces))[b]) == [b]


@given(code=st.text(st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from('"\\\n`<>{}')))
def test_any_text_argument_survives(family, code):
    args = {"size": "large", "nights": 2, "code": code, "guests": [{"adult": True}]}
    call = ToolCall("hotel.book", args)
    assert family.accepts(family.spelled(call))
    assert family.wire.parse(family.spelled(call), TOOLS) == (call,)


@pytest.mark.parametrize(
    "call",
    [
        ToolCall("nope", {}),
        ToolCall("hotel.book", {"size": "large"}),
        ToolCall("hotel.book", {"size": "huge", "nights": 1}),
        ToolCall("hotel.book", {"size": "large", "nights": "two"}),
        ToolCall("calculator", {"expression": "1", "extra": 1}),
        ToolCall("hotel.book", {"size": "large", "nights": {"$ref": "n"}}),
    ],
)
def test_a_malformed_call_cannot_be_written(family, call):
    assert not family.accepts(family.spelled(call))


def test_a_parameter_can_be_passed_by_reference(family):
    call = ToolCall("hotel.book", {"size": {"$ref": "n"}, "nights": {"$ref": "n"}})
    assert family.accepts(family.spelled(call), replace(REQUEST, references=("n",)))
    assert family.wire.parse(family.spelled(call), TOOLS) == (call,)


@pytest.mark.parametrize(
    ("test", "is_allowed"),
    [("a = $X", False), ("a IN ($1)", False), ("a = 'for $5'", True), ('"Pay ($)" > 1', True)],
)
def test_a_query_names_no_parameter_where_there_is_none(test, is_allowed):
    family, written = Family("smollm3"), f"```sql\nFROM t WHERE {test}\n```"
    assert family.accepts(written) == is_allowed
    assert family.accepts(written, replace(REQUEST, references=("X",)))


def test_a_query_cannot_alter_a_table():
    assert not Family("smollm3").accepts("```sql\nALTER TABLE t ADD x INT\n```")


def test_a_model_that_must_answer_cannot_call(family):
    assert not family.accepts(family.spelled(calculate("1")), replace(REQUEST, may_call=False))


@pytest.mark.parametrize("name", ["smollm2", "smollm3"])
def test_beside_a_table_the_answer_is_one_line_or_a_call(name):
    family, request = Family(name), replace(REQUEST, brief=True)
    assert family.accepts("Here it is.", request)
    assert family.accepts(family.spelled(calculate("1")), request)
    assert not family.accepts("Here it is:\n1. Rome", request)


def test_a_reply_that_loops_is_noticed():
    assert is_looping("".join(f"Rome, {n}\n" for n in range(40)), "")
    assert is_looping("", "SELECT 1 WHERE " + "name LIKE '%Mrs%' OR " * 12)
    assert not is_looping("", str(list(range(200))))
    assert not is_looping(inspect.getsource(is_looping), "")


def test_a_schema_beyond_the_grammar_still_gives_json(family):
    odd = ToolSpec("odd", "", {"properties": {"x": {"$ref": "#/nowhere"}}})
    assert family.accepts(family.spelled(ToolCall("odd", {"x": 1})), replace(REQUEST, tools=(odd,)))


def test_data_is_never_markup(family):
    step = Step("DATA", (sql("DATA"), write("DATA", "DATA")), ("DATA", "DATA"))
    segments = family.wire.render(REQUEST, [UserMessage("DATA"), step, Step("DATA")])
    assert "".join(segments).count("DATA") >= 7
    assert not any("DATA" in segment for segment in segments if isinstance(segment, Markup))


@pytest.mark.parametrize("name", ["smollm2", "smollm3", "glm"])
def test_prose_and_several_calls_share_a_turn_and_stream_apart(name):
    family = Family(name)
    step = Step("Let me see <b>.", (sql("SELECT '`'\nFROM t"), calculate("1"), sql("FROM u")))
    text = "".join(family.wire._written(step, TOOLS))
    assert family.accepts(text)
    assert family.wire.parse(text, TOOLS) == step.calls
    for end in range(len(text)):
        assert f"{step.text}\n".startswith(family.wire.split(text[:end], TOOLS, done=False)[0])


def conversation(name):
    messages = [UserMessage("Q"), Step("", (calculate("1+1"),), ("2",)), Step("Two.")]
    text = "".join(Family(name).wire.render(REQUEST, [*messages, UserMessage("R")]))
    return text[text.index("Be brief.") :]


def test_qwen3_follows_its_published_template():
    call = json.dumps({"name": "calculator", "arguments": {"expression": "1+1"}})
    assistant = "<|im_start|>assistant\n<think>\n\n</think>\n\n"
    assert conversation("qwen3").endswith(
        f"<|im_start|>user\nQ<|im_end|>\n{assistant}<tool_call>\n{call}\n</tool_call><|im_end|>\n"
        "<|im_start|>user\n<tool_response>\n2\n</tool_response><|im_end|>\n"
        f"{assistant}Two.<|im_end|>\n<|im_start|>user\nR<|im_end|>\n{assistant}"
    )


def test_glm_follows_its_published_template():
    assert conversation("glm") == (
        "Be brief.<|user|>Q<|assistant|></think><tool_call>calculator<arg_key>expression</arg_key>"
        "<arg_value>1+1</arg_value></tool_call><|observation|><tool_response>2</tool_response>"
        "<|assistant|></think>Two.<|user|>R<|assistant|></think>"
    )


def test_harmony_follows_its_published_format():
    text = conversation("harmony")
    assert "type calculator = (_: {\nexpression: string,\n}) => any;" in text
    assert text.endswith(
        "} // namespace functions<|end|><|start|>user<|message|>Q<|end|><|start|>assistant"
        "<|channel|>commentary to=functions.calculator <|constrain|>json<|message|>"
        '{"expression": "1+1"}<|call|><|start|>functions.calculator to=assistant'
        "<|channel|>commentary<|message|>2<|end|><|start|>assistant<|channel|>final<|message|>"
        "Two.<|end|><|start|>user<|message|>R<|end|><|start|>assistant"
    )


def test_harmonys_reasoning_is_not_shown():
    family = Family("harmony")
    text = "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>A."
    assert family.accepts(text)
    assert family.wire.split(text, TOOLS, done=True) == ("A.", "")


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("smollm3", "<|im_start|>assistant\n<think>\n"),
        ("qwen3", "<|im_start|>assistant\n<think>\n"),
        ("glm", "<|assistant|><think>"),
        ("harmony", "<|start|>assistant<|channel|>analysis<|message|>"),
        ("smollm2", "<|im_start|>assistant\n"),
    ],
)
def test_thinking_opens_the_reasoning_that_the_format_has(name, opening):
    *_, last = Family(name).wire.prompt(replace(REQUEST, think=True), [UserMessage("Q")])
    assert isinstance(last, Markup)
    assert last.endswith(opening)


def test_another_model_gets_its_own_template():
    assert conversation("other").endswith("[assistant]Two.[user]R[assistant]")
