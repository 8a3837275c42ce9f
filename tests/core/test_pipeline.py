import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbagent import (
    Access,
    Agent,
    Deny,
    Policy,
    ReadPath,
    Risk,
    ToolCall,
    ToolError,
    catalog,
)

WRITE_TABLE = next(t for t in catalog() if t.name == "write_table")


@pytest.fixture
def save(sales):
    def attempt(path="out.csv", approve=lambda call: True, **options):
        args = {"frame": "sales", "path": str(path)}
        return Agent(approve=approve, **options).call("write_table", args, {"sales": sales})

    return attempt


def broken(call):
    raise RuntimeError("no screen")


@pytest.mark.parametrize(
    "approve", [None, broken, *(lambda c, a=a: a for a in (False, None, 1, "yes", Deny("no")))]
)
def test_only_true_approves(save, approve):
    assert save(approve=approve).status == "denied"
    assert not list(Path().iterdir())


def test_the_approver_is_told_what_will_happen(save):
    asked = []
    for _ in range(2):
        assert save(approve=lambda call: asked.append(call) or True).status == "ok"
    assert [call.effect for call in asked] == [
        "create out.csv, 4 rows",
        "overwrite out.csv, 4 rows",
    ]
    assert (asked[0].tool.risk, asked[0].permission.verdict) == (Risk.HIGH, "ask")


def test_an_edited_call_is_checked_again(save):
    def redirect(path):
        return lambda call: ToolCall(call.name, {**call.args, "path": path})

    assert save(approve=redirect("../out.csv")).status == "denied"
    assert save(approve=redirect("other.csv")).args["path"] == "other.csv"
    assert [path.name for path in Path().iterdir()] == ["other.csv"]


def test_approving_a_new_file_does_not_approve_replacing_one(save):
    assert save(approve=lambda call: bool(Path("out.csv").write_text("mine"))).status == "denied"
    assert Path("out.csv").read_text() == "mine"


@pytest.mark.parametrize(
    "path", ["../out.csv", "../work2/out.csv", "link/out.csv", "alias.csv", ".git/a.csv", ".a.csv"]
)
def test_a_path_out_of_reach_is_denied_before_anyone_is_asked(save, tmp_path, path):
    (tmp_path / "work2").mkdir()
    Path("link").symlink_to(tmp_path / "work2")
    Path("alias.csv").symlink_to(tmp_path / "out.csv")
    asked = []
    assert save(path, approve=asked.append).status == "denied"
    assert not asked


def test_access_can_name_other_places_or_none(save, tmp_path):
    assert save(access=Access(write=[])).status == "denied"
    assert save(".exports/a.csv", access=Access(write=[".exports"])).status == "ok"
    assert save(tmp_path / "a.csv", access=Access(write=[tmp_path])).status == "ok"


def test_a_default_path_is_guarded_too():
    def peek(path: ReadPath = "../secret.txt"):
        return path

    assert Agent(tools=[peek]).call("peek", {}).status == "denied"


def test_a_policy_can_allow_or_forbid(save):
    assert save(approve=None, policy=Policy(allow=["write_*"])).status == "ok"
    assert "deny category:table" in save(policy=Policy(deny=["category:table"])).error


entries = st.sampled_from([(), ("write_table",), ("w*",), ("category:table",), ("sql",)])


@given(entries, entries, entries, st.sampled_from([None, *Risk]))
def test_the_first_rule_that_applies_wins(allow, deny, ask, ceiling):
    def covers(patterns):
        return patterns not in ((), ("sql",))

    if covers(deny) or ceiling in (Risk.LOW, Risk.MEDIUM):
        expected = "deny"
    else:
        expected = "allow" if covers(allow) and not covers(ask) else "ask"
    assert Policy(allow, deny, ask, ceiling).evaluate(WRITE_TABLE).verdict == expected


def test_call_reports_failures_and_never_raises():
    def fail(how: str):
        if how == "exit":
            sys.exit(3)
        raise ToolError("Try a smaller one.") if how == "kindly" else KeyError("x")

    agent = Agent(tools=[fail, "sql"])
    outcomes = [agent.call("fail", {"how": how}) for how in ("kindly", "rudely", "exit")]
    assert [r.error for r in outcomes] == ["Try a smaller one.", "KeyError: 'x'", "SystemExit: 3"]
    assert "Did you mean sql?" in agent.call("sqll", {}).error
    assert agent.call("calculator", {"expression": "1"}).status == "invalid"
    assert agent.call("sql", "SELECT 1").status == "invalid"
    assert "x is not a DataFrame" in agent.call("sql", {"query": "x"}, {"x": 1}).error
