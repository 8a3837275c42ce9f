"""Listing and downloading files of the Hugging Face hub."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from huggingface_hub import (
    HfApi,
    RepoFile,
    constants,
    get_session,
    hf_hub_url,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers, tqdm  # type: ignore[attr-defined]

from nbagent.core.errors import NbagentError
from nbagent.core.events import Listener, Progress
from nbagent.core.wording import byte_size, one_line, shorten

_SECONDS_TO_CONNECT = 20
_REFUSALS = (401, 403, 404, 451)


class HubRefusedError(NbagentError):
    """The hub answered, and will not give this model."""


@dataclass(frozen=True)
class HubFile:
    repo: str
    name: str
    size: int
    sha256: str | None

    def in_shared_cache(self) -> Path | None:
        """The copy that another program has downloaded already."""
        found = try_to_load_from_cache(self.repo, self.name)
        whole = isinstance(found, str) and os.path.getsize(found) == self.size
        return Path(str(found)) if whole else None

    def path_in(self, folder: Path) -> Path:
        return folder / Path(self.name).name

    def partial_path_in(self, folder: Path) -> Path:
        return folder / f"{Path(self.name).name}.partial"

    def bytes_to_fetch(self, folder: Path) -> int:
        if self.path_in(folder).exists() or self.in_shared_cache():
            return 0
        partial = self.partial_path_in(folder)
        return self.size - (partial.stat().st_size if partial.exists() else 0)


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status in _REFUSALS:
            raise HubRefusedError(
                f"The model hub refused {repo} (HTTP {status}). Check the name, "
                "set HF_TOKEN if it is gated, or give the path of a GGUF file."
            ) from error
        raise NbagentError(f"The model hub failed on {repo} (HTTP {status}). Try again.") from error
    except Exception as error:
        raise NbagentError(
            f"Cannot download {repo} ({shorten(one_line(error), 120)}). Check the network and "
            "run again to resume, or give the path of a GGUF file."
        ) from error


def list_files(repo: str) -> list[HubFile]:
    with _explained(repo):
        # With no network this fails at once, where the listing would retry for half a minute.
        get_session().head(constants.ENDPOINT, timeout=_SECONDS_TO_CONNECT)
        return [
            HubFile(repo, entry.path, entry.size, entry.lfs.sha256 if entry.lfs else None)
            for entry in HfApi().list_repo_tree(repo, recursive=True)
            if isinstance(entry, RepoFile)
        ]


def require_disk(folder: Path, needed: float, purpose: str) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise NbagentError(
            f"{purpose} needs {byte_size(needed)} of disk, and {folder} has {byte_size(free)} "
            "free. Make room, or set NBAGENT_CACHE to a folder on another disk."
        )


def download(file: HubFile, folder: Path, emit: Listener) -> Path:
    """Fetch a file into a folder that the caller has locked."""
    path, partial = file.path_in(folder), file.partial_path_in(folder)
    if path.exists():
        return path
    if shared := file.in_shared_cache():
        return shared
    label = f"Downloading {file.name} ({byte_size(file.size)})"
    emit(Progress(label, 0))

    # hf_hub_download starts again from nothing in each process; the layer below it resumes.
    with partial.open("ab") as stream, _explained(file.repo):

        class Bar(tqdm):
            def __init__(self, **options: Any) -> None:
                super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                emit(Progress(label, (stream.tell() + (n or 0)) / file.size))

        if stream.tell() > file.size:
            stream.seek(0)
            stream.truncate()
        http_get(
            hf_hub_url(file.repo, file.name),
            stream,
            resume_size=stream.tell(),
            expected_size=file.size,
            headers=build_hf_headers(),
            tqdm_class=Bar,
        )
    if file.sha256:
        emit(Progress(f"Checking {file.name}"))
        with partial.open("rb") as written:
            digest = hashlib.file_digest(written, "sha256").hexdigest()
        if digest != file.sha256:
            partial.unlink()
            raise NbagentError(f"{file.name} arrived damaged. Run again to download it afresh.")
    return partial.replace(path)
