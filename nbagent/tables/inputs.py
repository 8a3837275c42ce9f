"""What the model is told about a prompt's frames and parameters."""

from collections.abc import Mapping, Sequence
from typing import Any

from nbagent.core.frames import is_database, is_lazy, labels_of
from nbagent.core.referring import file_parameters
from nbagent.core.wording import one_line, shorten


def _parameter_text(value: object) -> str:
    return shorten(one_line(repr(value) if isinstance(value, str | list) else value), 200)


def describe_inputs(
    frames: Mapping[str, Any], params: Mapping[str, Any], prompts: Sequence[str]
) -> dict[str, str]:
    """`prompts` are the current one and then earlier ones, the latest first."""
    described: dict[str, str] = {}
    if frames:
        from nbagent.tables.describe import describe_frames

        described |= describe_frames(frames, prompts)
    return described | describe_parameters({n: v for n, v in params.items() if not is_database(v)})


def describe_parameters(params: Mapping[str, Any]) -> dict[str, str]:
    files = file_parameters(params)

    def use(name: str) -> str:
        reference = f'{{"$ref": "{name}"}}'
        if name in files:  # a model that is offered it for SQL selects it as a column
            return f"Write {reference} as a path."
        return f"Write ${name} in SQL, or {reference} as an argument."

    now = {name: _parameter_text(value) for name, value in params.items()}
    return {f"${n}": f"Parameter {n} is now {now[n]}, and will change. {use(n)}" for n in params}


def input_facts(frames: Mapping[str, Any], params: Mapping[str, Any]) -> list[str]:
    """What an answer may state without a call."""
    sizes = [str(len(frame)) for frame in frames.values() if not is_lazy(frame)]
    sizes += [str(len(labels_of(frame))) for frame in frames.values()]
    labels = [str(label) for frame in frames.values() for label in labels_of(frame)]
    return [*sizes, *labels, *(_parameter_text(v) for v in params.values() if not is_database(v))]
