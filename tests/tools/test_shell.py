import os
import sys
import threading
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from support import interrupt, wait_for

from nbagent import Access, Agent

# Starts one child in its group and one in a group of its own.
FAMILY = """
import os, subprocess, time
children = [subprocess.Popen(["sleep", "60"], start_new_session=own) for own in (False, True)]
with open("draft", "w") as file:
    print(os.getpid(), *(child.pid for child in children), file=file)
os.rename("draft", "pids")
time.sleep(60)
"""


def agent(**access):
    access = Access(**{"commands": [sys.executable], **access})
    return Agent(tools=["shell_exec"], access=access, approve=lambda call: True)


def run(*argv, **access):
    return agent(**access).call("shell_exec", {"argv": list(argv)})


def python(program, **access):
    return run(sys.executable, "-Sc", program, **access)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_arguments_meet_no_shell():
    words = ["a  b", "$HOME", "*", "; touch x", "`id`", ">", "y"]
    assert run("echo", *words, commands=["echo"]).value["stdout"] == " ".join(words) + "\n"
    assert not os.listdir()


def test_only_listed_programs_run(monkeypatch):
    Path("echo").write_text("#!/bin/sh\nprintf planted")
    os.chmod("echo", 0o755)
    monkeypatch.setenv("PATH", f".::{os.environ['PATH']}")
    for program in ("./echo", str(Path("echo").resolve()), "true", "echo hi", "ECHO"):
        assert "commands" in run(program, commands=["echo"]).error
    assert run("echo", commands=[]).status == "denied"
    assert run("echo", "hi", commands=["echo"]).value["stdout"] == "hi\n"
    assert run("./echo", commands=["./echo"]).value["stdout"] == "planted"


def test_a_hopeless_argv_is_invalid():
    assert run().status == run(sys.executable, "a\0").status == "invalid"
    assert agent().call("shell_exec", {"argv": "echo hi"}).status == "invalid"
    assert "not installed" in run("no-such-program", commands=["no-such-program"]).error


def test_the_environment_has_only_what_every_access_lists(monkeypatch):
    for name in ("TOKEN", "APP_A", "APP_B"):
        monkeypatch.setenv(name, "1")

    def seen(*lists):
        both = agent()
        accesses = tuple(Access(commands=["env"], env=names) for names in lists)
        both._rules = replace(both._rules, accesses=accesses)
        lines = both.call("shell_exec", {"argv": ["env"]}).value["stdout"].splitlines()
        return {line.partition("=")[0] for line in lines}

    assert seen([]) == {"PATH", "LANG"}
    assert seen(["APP_*"]) == {"PATH", "LANG", "APP_A", "APP_B"}
    assert seen(["APP_*"], ["APP_A", "TOKEN"]) == {"PATH", "LANG", "APP_A"}


def test_there_is_no_stdin():
    program = "import os; print(os.path.samestat(os.fstat(0), os.stat(os.devnull)))"
    original, (reader, writer) = os.dup(0), os.pipe()
    os.dup2(reader, 0)
    try:
        assert python(program).value["stdout"] == "True\n"
    finally:
        os.dup2(original, 0)
        for descriptor in (original, reader, writer):
            os.close(descriptor)


def test_a_failure_never_looks_like_success():
    result = python(
        "import sys; print('all good'); print('x' * 9999, 'why', file=sys.stderr); sys.exit(3)"
    )
    assert (result.status, result.value) == ("error", None)
    assert "exit code 3" in result.error
    assert "why" in result.error[:600]
    assert "signal 9" in python("import os; os.kill(os.getpid(), 9)").error


def test_output_is_bounded_and_keeps_both_ends():
    program = "import os; os.write(2, b'\\xff'); print('start', 'x' * 3_000_000, 'end')"
    result = python(program, max_response_size=10)
    assert result.value == {
        "stdout": "start\n[3,000,001 bytes left out]\n end\n",
        "stderr": "\ufffd",
    }
    assert "left out" in result.warnings[0]
    assert len(python(program).value["stdout"]) < 1_001_000


def test_the_time_limit_ends_every_process():
    result = python(FAMILY, timeout=2)
    assert (result.status, "Access(timeout" in result.error) == ("timeout", True)
    wait_for(lambda: all(map(is_gone, Path("pids").read_text().split())), 10)


def test_the_time_limit_holds_for_a_program_that_floods_or_closes_its_output():
    assert run("yes", commands=["yes"], timeout=0.2).status == "timeout"
    silent = "import os, time; os.close(1); os.close(2); time.sleep(60)"
    assert python(silent, timeout=0.3).status == "timeout"


@pytest.mark.parametrize("how", ["interrupt", "cancel"])
def test_stopping_the_run_ends_every_process(how):
    running = agent()
    stop = interrupt if how == "interrupt" else running.cancel
    threading.Thread(target=lambda: wait_for(Path("pids").exists) and stop()).start()
    try:
        ending = running.call("shell_exec", {"argv": [sys.executable, "-Sc", FAMILY]}).status
    except KeyboardInterrupt:
        ending = "interrupted"
    assert ending == {"interrupt": "interrupted", "cancel": "cancelled"}[how]
    wait_for(lambda: all(map(is_gone, Path("pids").read_text().split())), 10)


def test_a_child_left_behind_neither_holds_the_call_nor_lives_on():
    result = python("import subprocess; print(subprocess.Popen(['sleep', '60']).pid)", timeout=30)
    wait_for(lambda: is_gone(result.value["stdout"]), 10)
