import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbagent import NbagentError
from nbagent.notebook.flags import Flags, parse


def test_every_flag_is_read():
    line = (
        "-o out -i a, b -i c --model='my models/m.gguf' --tools +f,sql --approve w* --agent x --new"
    )
    expected = Flags("out", ["a", "b", "c"], "my models/m.gguf", ["+f", "sql"], ["w*"], "x", True)
    assert parse(line, "go\n") == (expected, "go")


@pytest.mark.parametrize(
    ("line", "prompt"),
    [
        ("-o x what's the total -o y", "what's the total -o y"),
        ("-5 times 3", "-5 times 3"),
        ("--new -- --verbose rows", "--verbose rows"),
    ],
)
def test_only_leading_flags_are_flags(line, prompt):
    assert parse(line, None)[1] == prompt


@given(st.text().map(lambda text: f"Q{text}?"))
def test_a_prompt_is_kept_as_typed(prompt):
    assert parse(f"-o x {prompt}", None)[1] == parse("-o x", prompt)[1] == prompt


@pytest.mark.parametrize(
    ("line", "body", "message"),
    [
        ("--modle x", "go", "Did you mean --model?"),
        ("—new", "go", "Did you mean --new?"),
        ("-o", "go", "-o needs a value"),
        ("-o --new", "go", "-o needs a value"),
        ("-o 2x", "go", "2x cannot be one"),
        ("-o class", "go", "class cannot be one"),
        ("-o a -o b", "go", "takes one value"),
        ("-i a b", "go", "Unexpected b"),
        ("-o x", " \n", "prompt is empty"),
        ("", None, "prompt is empty"),
    ],
)
def test_a_mistake_names_its_fix(line, body, message):
    with pytest.raises(NbagentError, match=message):
        parse(line, body)
