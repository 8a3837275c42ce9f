import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import RecordingModel, calculate

from nbagent import Agent, NbagentError, Policy, Risk, SideEffect, ToolCall, tool

# What each entry covers is written out, so that the test shares no matching with the code.
CATEGORIES = {"mail_send": "office", "mail_read": "office", "wipe": "disk"}
COVERS = {
    "mail_send": {"mail_send"},
    "WIPE": {"wipe"},
    "mail": set(),
    "mail_*": {"mail_send", "mail_read"},
    "*": set(CATEGORIES),
    "category:office": {"mail_send", "mail_read"},
    "category:disk": {"wipe"},
    "category:wipe": set(),
    "office": set(),
}
entries = st.lists(st.sampled_from(list(COVERS)), max_size=2)
NOTHING = tool(lambda: None, name="nothing")


def default_verdict(effect, stated_risk):
    if stated_risk in (Risk.HIGH, Risk.CRITICAL):
        return "ask"
    return "allow" if effect in (None, SideEffect.NONE, SideEffect.LOCAL_READ) else "ask"


@settings(max_examples=400)
@given(
    name=st.sampled_from(list(CATEGORIES)),
    effect=st.sampled_from([None, *(e for e in SideEffect if e is not SideEffect.UNKNOWN)]),
    risk=st.sampled_from([None, *Risk]),
    lists=st.fixed_dictionaries({"allow": entries, "deny": entries, "ask": entries}),
    ceiling=st.none() | st.sampled_from(Risk),
)
def test_the_order_is_deny_ceiling_ask_allow_default(name, effect, risk, lists, ceiling):
    stated = {key: value for key, value in {"side_effect": effect, "risk": risk}.items() if value}
    subject = tool(NOTHING, name=name, category=CATEGORIES[name], **stated)
    counts_as = risk or (subject.risk if effect else Risk.HIGH)

    def applying(verdict):
        return [(verdict, f"{verdict} {e}") for e in lists[verdict] if name in COVERS[e]]

    expected, *_ = [
        *applying("deny"),
        *([("deny", f"max_risk {ceiling.name}")] if ceiling and counts_as > ceiling else []),
        *applying("ask"),
        *applying("allow"),
        (default_verdict(effect, risk), "the tool's default"),
    ]
    policy = Policy(**lists, max_risk=ceiling)
    permission = policy.evaluate(subject)
    assert (permission.verdict, permission.rule) == expected

    asked = []
    result = Agent(tools=[subject], policy=policy, approve=asked.append).call(name)
    assert (result.status == "ok", bool(asked)) == (expected[0] == "allow", expected[0] == "ask")


@pytest.mark.parametrize("policy", [Policy(deny=["write_*"]), Policy(max_risk=Risk.MEDIUM)])
def test_a_denied_tool_is_not_shown_to_the_model(policy):
    model = RecordingModel([ToolCall("write_tabel", {}), "Done."])
    Agent(model, tools=["sql", "write_table"], policy=policy).run("go")
    assert [spec.name for spec in model.requests[0].tools] == ["sql"]
    assert "write_table" not in repr(model.requests[-1])


def test_the_model_hears_the_rule_and_can_go_another_way():
    model = RecordingModel([ToolCall("nothing"), calculate("6*7"), "42"])
    agent = Agent(model, tools=[NOTHING, "calculator"], policy=Policy(deny=["no*"]))
    result = agent.run("go")
    assert "The policy forbids it (deny no*)" in model.seen[1]
    assert ([call.status for call in result.calls], result.value) == (["denied", "ok"], 42)


def test_one_name_is_not_taken_for_its_letters():
    assert Policy(deny="nothing").evaluate(NOTHING).rule == "deny nothing"


@pytest.mark.parametrize("entry", [["sql, write_table"], [""], ["kind:io"], [len], len, 3])
def test_an_entry_that_could_match_nothing_is_an_error(entry):
    with pytest.raises(NbagentError, match="deny takes names"):
        Policy(deny=entry)


def test_a_rule_of_the_wrong_type_is_an_error():
    with pytest.raises(NbagentError, match="is not a risk"):
        Policy(max_risk="lowish")
    with pytest.raises(NbagentError, match="policy must be"):
        Agent(policy={"deny": ["sql"]})
