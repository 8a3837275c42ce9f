"""Which model a name means, and where it is kept. Touches no network."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from nbagent.core.errors import NbagentError
from nbagent.core.wording import suggestion
from nbagent.models.server.address import Server, parse_url

DEFAULT = "qwen3:4b"
DEFAULT_ON_GPU = "qwen3:8b"
FALLBACK = "smollm3:3b"
GPU_BYTES_FOR_LARGER_DEFAULT = 8e9


@dataclass(frozen=True)
class HubModel:
    id: str
    repo: str
    file: str | None = None
    size: float = 0
    safetensors_repo: str | None = None
    trained_for_tools: bool | None = None


KNOWN = {
    model.id: model
    for model in (
        HubModel(
            FALLBACK,
            "ggml-org/SmolLM3-3B-GGUF",
            "SmolLM3-Q4_K_M.gguf",
            1.9e9,
            safetensors_repo="HuggingFaceTB/SmolLM3-3B",
            trained_for_tools=True,
        ),
        *(
            HubModel(id, repo, file, size, trained_for_tools=True)
            for id, repo, file, size in (
                ("qwen3:4b", "Qwen/Qwen3-4B-GGUF", "Qwen3-4B-Q4_K_M.gguf", 2.5e9),
                ("qwen3:8b", "Qwen/Qwen3-8B-GGUF", "Qwen3-8B-Q4_K_M.gguf", 5.0e9),
                ("qwen3:14b", "Qwen/Qwen3-14B-GGUF", "Qwen3-14B-Q4_K_M.gguf", 9.0e9),
                ("gptoss:20b", "ggml-org/gpt-oss-20b-GGUF", "gpt-oss-20b-MXFP4.gguf", 12.1e9),
                ("glm4.7-flash", "ggml-org/GLM-4.7-Flash-GGUF", "GLM-4.7-Flash-Q4_K.gguf", 18.2e9),
            )
        ),
    )
}

# None stands for the default, which depends on the hardware and on what the hub allows.
Source = HubModel | Path | None

_UNNAMED_FILE = "default.gguf"
_HUB_NAME = re.compile(r"hf:(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.gguf))?", re.IGNORECASE)


def resolve(name: str | os.PathLike[str] | None) -> Source | Server:
    text = os.fspath(name or os.environ.get("NBAGENT_MODEL", "")).strip()
    if not text:
        return None
    if text.lower() in KNOWN:
        return KNOWN[text.lower()]
    if text.lower().startswith("hf:"):
        if not (match := _HUB_NAME.fullmatch(text)):
            raise NbagentError(f"{text} is not a hub model. Write hf:ORG/REPO[/FILE.gguf].")
        return HubModel(text, match[1], match[2])
    if "://" in text:
        return parse_url(text)
    path = Path(text).expanduser()
    if path.is_file():
        return path.resolve()
    if path.suffix.lower() == ".gguf" or "/" in text or os.sep in text:
        raise NbagentError(f"There is no model file {text}. Give a GGUF file, or hf:ORG/REPO.")
    raise NbagentError(f"Unknown model {text}. {suggestion(text, KNOWN)}")


def cache_folder() -> Path:
    return Path(os.environ.get("NBAGENT_CACHE") or user_cache_path("nbagent")).expanduser()


def models_folder() -> Path:
    return cache_folder() / "models"


def stored_path(model: HubModel) -> Path:
    """Where the finished GGUF of this model is kept, whether downloaded or converted."""
    name = (model.file or _UNNAMED_FILE).replace("/", "--").replace("\\", "--")
    return models_folder() / model.repo.replace("/", "--") / name


def others_on_disk() -> list[HubModel]:
    """Models that were fetched as hf:ORG/REPO[/FILE]."""
    known, found = set(map(stored_path, KNOWN.values())), []
    for path in sorted(set(models_folder().glob("*/*.gguf")) - known):
        repo = path.parent.name.replace("--", "/", 1)
        file = None if path.name == _UNNAMED_FILE else path.name.replace("--", "/")
        found.append(HubModel("/".join(filter(None, (f"hf:{repo}", file))), repo, file))
    return found
