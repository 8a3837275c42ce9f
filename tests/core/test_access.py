"""The constructor, and the bounds on paths, as a user's own tool meets them."""

import os
from dataclasses import replace
from pathlib import Path

import pydantic
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nbagent import Access, Agent, NbagentError, ReadPath, WritePath, tool
from nbagent.core.params import DeletePath


def reads(path: ReadPath):
    return path


def writes(path: WritePath):
    return path


def deletes(path: DeletePath):
    return path


def reach(function, path, *accesses, **options):
    """Gives the result, having checked that nobody was asked about a call that is denied."""
    asked = []
    agent = Agent(
        tools=[tool(function, approval="ask")],
        approve=lambda call: not asked.append(call),
        **options,
    )
    agent._rules = replace(agent._rules, accesses=accesses)
    result = agent.call(function.__name__, {"path": str(path)})
    assert bool(asked) == (result.status == "ok")
    return result


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("text")


@pytest.mark.parametrize(
    "wrong",
    [
        {"read": None},
        {"write": [1]},
        {"write": [""]},
        {"delete": "no"},
        {"blocked": b"*.key"},
        {"max_file_size": "10MB"},
        {"max_file_size": True},
        {"max_response_size": -1},
        {"max_response_size": float("inf")},
        {"timeout": 0},
        {"timeout": float("nan")},
        {"hosts": ["https://a.test"]},
        {"hosts": ["a.test:99999"]},
        {"blocked_hosts": ["a.test,b.test"]},
        {"blocked_hosts": [".a.test"]},
        {"blocked_hosts": ["10.0.0.*"]},
        {"schemes": ["https://"]},
        {"commands": ["*"]},
        {"env": {"KEY": "hunter2"}},
        {"env": ["KEY=hunter2"]},
    ],
    ids=str,
)
def test_a_wrong_setting_is_an_error_that_names_it(wrong):
    with pytest.raises(NbagentError, match=next(iter(wrong))) as raised:
        Access(**wrong)
    assert "hunter2" not in str(raised.value)


def test_one_text_is_one_entry():
    access = Access(read=Path("data"), hosts="a.test", commands="git", schemes="HTTPS")
    assert repr(access) == (
        "Access(read=('data',), hosts=('a.test',), schemes=('https',), commands=('git',))"
    )


@pytest.mark.parametrize("function", [reads, writes, deletes])
@pytest.mark.parametrize(
    "path",
    ["../a", "../work2/a", "sub/../../a", "link", "door/a", "door/../a", "dangling", "../WORK/a"],
)
def test_no_path_gets_out_of_the_root(function, path):
    touch("../a", "../work2/a", "sub/b")
    os.symlink("../a", "link")
    os.symlink("../work2", "door")
    os.symlink("../new", "dangling")
    assert reach(function, path, Access(delete=True)).status == "denied"
    assert reach(function, "sub/../sub/b", Access(delete=True)).value == Path.cwd() / "sub/b"


def test_a_loop_of_links_hides_no_way_out():
    touch("../a")
    os.symlink("loop", "loop")
    os.symlink("../a", "link")
    assert reach(reads, "loop/../link").status in ("invalid", "denied")
    assert reach(reads, "loop").status == "invalid"


@pytest.mark.parametrize("path", ["", " ", "a\0b", "n" * 300, "a/" * 3000], ids=lambda p: p[:5])
def test_an_impossible_path_is_invalid(path):
    assert reach(writes, path).status == "invalid"


def test_hidden_files_have_to_be_named():
    touch(".env", ".data/a", ".data/.b")
    os.symlink(".env", "plain")
    for path in (".env", "plain", ".data/a"):
        assert "hidden" in reach(reads, path).error
    named = Access(read=[".", ".data"])
    assert reach(reads, ".data/a", named).status == "ok"
    assert reach(reads, ".data/.b", named).status == "denied"
    assert reach(writes, ".data/a", named).status == "denied"


@pytest.mark.parametrize(
    ("pattern", "blocked", "free"),
    [
        ("*.key", "a/b/ID.Key", "a/key"),
        ("**/*.key", "id.key", "id.keys"),
        ("private", "a/Private/b/c", "a/privateer/c"),
        ("private/", "private/c", "c"),
        ("*/private/*", "private/c", "c"),
        ("./hr/*.csv", "hr/pay.csv", "hr/pay.txt"),
        ("hr/**/pay.csv", "hr/pay.csv", "pay.csv"),
        ("{here}/hr", "hr/pay.csv", "hr2/pay.csv"),
        ("../work/h*", "hr/pay.csv", "a/pay.csv"),
        ("caf\u00e9*", "cafe\u0301.txt", "cafe.txt"),
        ("pay[1].csv", "pay[1].csv", "pay.csv"),
        ("*work*", "homework.txt", "a.txt"),
    ],
)
def test_blocked_patterns(pattern, blocked, free):
    access = Access(blocked=[pattern.format(here=Path.cwd())], delete=True)
    for function in (reads, writes, deletes):
        assert "blocked" in reach(function, blocked, access).error
        assert reach(function, free, access).status == "ok"


def test_a_block_holds_at_both_ends_of_a_link():
    touch("id.key", "v2", "vault/a")
    os.symlink("id.key", "innocent")
    os.symlink("v2", "live.key")
    os.symlink("vault", "private")
    for path in ("innocent", "live.key", "private/a", "vault/a"):
        assert reach(reads, path, Access(blocked=["*.key", "private"])).status == "denied"


def test_every_access_of_a_run_holds():
    wide, narrow = Access(read=[".."], delete=True), Access(read=["data"], write=["out"])
    for accesses in ((wide, narrow), (narrow, wide)):
        assert reach(reads, "data/a", *accesses).status == "ok"
        assert reach(reads, "a", *accesses).status == "denied"
        assert "delete=True" in reach(deletes, "out/a", *accesses).error
    assert reach(reads, "a", Access(read=[])).status == "denied"


@pytest.mark.parametrize("function", [writes, deletes])
@pytest.mark.parametrize(
    "path",
    [
        *("log/audit.jsonl", "LOG/Audit.JSONL", "soft", "hard", "team.toml", "hard_toml"),
        *(".nbagent/new.json", "hard_record"),
    ],
)
def test_nbagents_own_files_cannot_be_changed(function, path):
    touch("log/audit.jsonl", "team.toml", ".nbagent/runs/a.json", "other")
    os.symlink("log/audit.jsonl", "soft")
    os.link("log/audit.jsonl", "hard")
    os.link("team.toml", "hard_toml")
    os.link(".nbagent/runs/a.json", "hard_record")
    os.link("other", "hard_other")
    access = Access(write=[".", ".nbagent"], delete=True)
    options = {"audit": "log/audit.jsonl"}
    Path("team.toml").write_text("version = 1")
    Agent.from_toml("team.toml")
    assert "nbagent's own" in reach(function, path, access, **options).error
    assert reach(function, "hard_other", access, **options).status == "ok"


def test_the_folder_of_the_audit_file_cannot_be_deleted():
    assert reach(deletes, "log", Access(delete=True), audit="log/audit.jsonl").status == "denied"


@pytest.mark.parametrize("function", [reads, writes])
def test_pipes_and_devices_are_denied(function):
    os.mkfifo("pipe")
    access = Access(read=[".", os.devnull], write=[".", os.devnull])
    for path in ("pipe", os.devnull):
        assert "not a file" in reach(function, path, access).error


def test_a_file_over_the_size_limit_is_denied():
    touch("four")
    assert reach(reads, "four", Access(max_file_size=4)).status == "ok"
    assert "3 bytes" in reach(reads, "four", Access(), Access(max_file_size=3)).error


PARTS = ["..", ".", "work", "work2", "sub", "up", "out", "in", "loop", ".hid", "a", "id.key"]


@pytest.fixture
def maze():
    touch("a", "id.key", "sub/a", "sub/id.key", ".hid/a", "../a", "../work2/a")
    for folder in (".", "sub", "../work2"):
        for name, target in (("up", ".."), ("out", "../../work2"), ("loop", "loop")):
            os.symlink(target, f"{folder}/{name}")
        os.symlink(Path("sub").resolve(), f"{folder}/in")


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PARTS), max_size=5), st.sampled_from(["a", "id.key"]))
def test_a_path_is_allowed_only_if_the_system_leads_it_to_an_allowed_file(maze, parts, name):
    path, allowed = "/".join([*parts, name]), ("a", "sub/a")
    result = reach(reads, path, Access(blocked=["*.key"]))
    if os.path.exists(path):
        assert (result.status == "ok") == any(os.path.samefile(path, file) for file in allowed)
    if result.status == "ok":
        assert Path.cwd() in result.value.parents
        assert not any(map(os.path.islink, [result.value, *result.value.parents]))


@pytest.mark.parametrize(
    ("hint", "default"),
    [
        (WritePath, pydantic.Field("../a.txt")),
        (WritePath, pydantic.Field(default_factory=lambda: "../a.txt")),
        (list[WritePath], ["../a.txt"]),
    ],
)
def test_a_default_path_is_guarded(hint, default):
    def save(to: hint = default): ...

    assert Agent(tools=[save]).call("save").status == "denied"


def test_a_default_path_that_cannot_be_guarded_is_refused():
    class Options(pydantic.BaseModel):
        to: WritePath = Path("../a.txt")

    def save(options: Options): ...

    with pytest.raises(NbagentError, match="options of save has a default path"):
        tool(save)


@pytest.mark.parametrize("name", ["audit.jsonl", "team.toml"])
def test_one_agent_cannot_change_anothers_files(name):
    Path("team.toml").write_text('audit = "audit.jsonl"')
    Agent.from_toml("team.toml")
    other = Agent(tools=["file_write"], approve=lambda call: True)
    assert "nbagent's own" in other.call("file_write", {"path": name, "content": ""}).error
