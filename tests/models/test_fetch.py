"""Getting models, through the real worker, from a hub on loopback."""

import json
from pathlib import Path

import pytest
from fake_hub import FakeHub

from nbagent import Agent, NbagentError, events
from nbagent.models import fetch, local, registry


@pytest.fixture(scope="module")
def weights(tiny_gguf):
    return tiny_gguf.read_bytes()


@pytest.fixture
def hub(weights, monkeypatch, tmp_path):
    server = FakeHub()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    monkeypatch.setenv("NBAGENT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(local, "_models", {})
    monkeypatch.setattr(local, "_default", local._DefaultModel())
    yield server
    for model in local.running_models():
        model.unload()
    server.close()


def ask(model, listener=None):
    return Agent(model, tools=[], max_tokens=2, on_event=listener).run("Hello")


def test_a_stopped_download_resumes_and_is_then_kept(hub, weights):
    hub.repos["a/b"] = {"m-Q8_0.gguf": b"no", "m-Q4_K_M.gguf": weights}
    hub.stall_at = 50_000_000

    def stop_part_way(event):
        if isinstance(event, events.Progress) and (event.fraction or 0) > 0.3:
            agent.cancel()

    agent = Agent("hf:a/b", tools=[], on_event=stop_part_way)
    assert agent.run("Hello").stop_reason == "cancelled"
    hub.stall_at = None
    assert ask("hf:a/b").usage.generated_tokens
    assert hub.offsets[0] == 0 < hub.offsets[1]
    assert registry.stored_path(registry.resolve("hf:a/b")).read_bytes() == weights

    local.running_models()[0].unload()
    hub.repos.clear()
    assert ask("hf:a/b").usage.generated_tokens
    assert [model.id for model in registry.others_on_disk()] == ["hf:a/b"]


def test_the_default_falls_back_with_one_line_and_loads_once(hub, weights):
    hub.repos["ggml-org/SmolLM3-3B-GGUF"] = {"smollm3-q4_k_m.gguf": weights}
    seen = []
    for model in (None, None, "smollm3:3b"):
        ask(model, seen.append)
    assert [event.text for event in seen if isinstance(event, events.Notice)] == [
        "The model hub refused qwen3:4b, so smollm3:3b is used instead."
    ]
    assert len(local.running_models()) == 1


@pytest.mark.parametrize(
    ("free_gpu", "chosen"), [(0, "qwen3:4b"), (7e9, "qwen3:4b"), (8e9, "qwen3:8b")]
)
def test_the_default_follows_the_free_gpu_memory(monkeypatch, free_gpu, chosen):
    monkeypatch.setattr(fetch, "fetch", lambda model, emit: None)
    assert fetch.fetch_default(free_gpu, print) == chosen


UNCONVERTIBLE = {
    "config.json": json.dumps({"model_type": "bert"}).encode(),
    "tokenizer.json": b"{}",
    "model.safetensors": b"x",
}


@pytest.mark.parametrize(
    ("files", "claims", "name", "message"),
    [
        ({"m.gguf": b"x"}, {"size": 10**16}, "hf:a/b", "of disk, and .* NBAGENT_CACHE"),
        ({"m.gguf": b"x"}, {"oid": "0" * 64}, "hf:a/b", "arrived damaged"),
        ({"model.gguf": b"x"}, {}, "hf:a/b/modle.gguf", "Did you mean model.gguf"),
        ({"m.gguf": b"x", "n.gguf": b"x"}, {}, "hf:a/b", "several GGUF files"),
        ({"README.md": b"x"}, {}, "hf:a/b", "has no GGUF file"),
        (UNCONVERTIBLE, {}, "hf:a/b", "its architecture is bert"),
        ({}, {}, "qwen3:14b", r"refused Qwen/Qwen3-14B-GGUF \(HTTP 403\)"),
    ],
)
def test_a_failed_download_is_one_line(hub, files, claims, name, message):
    hub.repos["a/b"], hub.claims = files, claims
    with pytest.raises(NbagentError, match=message) as failure:
        ask(name)
    assert "\n" not in str(failure.value)
    assert not registry.stored_path(registry.resolve(name)).exists()


def test_no_network_is_one_line(hub):
    hub.close()
    with pytest.raises(NbagentError, match=r"Cannot download .* Check the network"):
        ask(None)


@pytest.mark.parametrize("kept", [0, 1000, 60_000_000])
def test_a_truncated_gguf_is_one_line(weights, kept):
    Path("cut.gguf").write_bytes(weights[:kept])
    with pytest.raises(NbagentError, match=r"cut\.gguf: it is truncated.*download it again"):
        ask("cut.gguf")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("qwen3-4b", "Did you mean qwen3:4b?"),
        ("missing.gguf", "no model file"),
        ("hf:only-one-part", "hf:ORG/REPO"),
        ("hf:../x", "hf:ORG/REPO"),
        (42, "not int"),
    ],
)
def test_a_wrong_name_fails_before_anything_loads(name, message):
    with pytest.raises(NbagentError, match=message):
        Agent(name)


def test_the_environment_names_the_default(monkeypatch):
    monkeypatch.setenv("NBAGENT_MODEL", "Qwen3:8B")
    assert registry.resolve(None).id == "qwen3:8b"
