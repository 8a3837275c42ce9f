"""Turning a Llama-shaped model's safetensors into a 4-bit GGUF, without torch."""

import ctypes
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from nbagent.core.errors import NbagentError
from nbagent.core.events import Listener, Progress
from nbagent.core.resources import usable_cores
from nbagent.models.native import NativeLog, llama_cpp

_ARCHITECTURES = {"llama": gguf.MODEL_ARCH.LLAMA, "smollm3": gguf.MODEL_ARCH.SMOLLM3}
_QUANTIZED_TENSOR = re.compile(r"\[\s*(\d+)/\s*(\d+)\]")


def require_convertible(config: Mapping[str, Any]) -> None:
    if config.get("model_type") not in _ARCHITECTURES:
        cause = f"its architecture is {config.get('model_type')}, not llama or smollm3"
    elif config.get("rope_scaling") or _rope(config).get("rope_type", "default") != "default":
        cause = "it scales its position encoding"
    elif config.get("quantization_config"):
        cause = "its weights are quantised already"
    else:
        return
    raise NbagentError(f"This model cannot be converted: {cause}. Use a GGUF of it.")


def to_quantized_gguf(files: Mapping[str, Path], folder: Path, emit: Listener) -> Path:
    """`files` maps the repository's file names to their places on disk."""
    config = json.loads(files["config.json"].read_bytes())
    architecture = _ARCHITECTURES[config["model_type"]]
    full, quantized = folder / "16-bit.gguf", folder / "4-bit.gguf"
    writer = gguf.GGUFWriter(full, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, config, files)
        shards = [path for name, path in sorted(files.items()) if name.endswith(".safetensors")]
        _write_tensors(writer, config, shards, emit)
        writer.close()
        _quantize(full, quantized, emit)
    finally:
        writer.close()
        full.unlink(missing_ok=True)
    return quantized


def _rope(config: Mapping[str, Any]) -> Mapping[str, Any]:
    parameters: Mapping[str, Any] = config.get("rope_parameters") or config
    return parameters


def _kv_heads(config: Mapping[str, Any]) -> int:
    return int(config.get("num_key_value_heads") or config["num_attention_heads"])


def _add_shape(writer: gguf.GGUFWriter, config: Mapping[str, Any]) -> None:
    head_size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(_kv_heads(config))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(float(_rope(config).get("rope_theta", 10_000)))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _pre_tokenizer(tokenizer: Mapping[str, Any]) -> str:
    """llama.cpp's name for the way that this tokenizer splits text."""
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    kinds = [step["type"] for step in steps]
    if kinds == ["Digits", "ByteLevel"]:
        return "smollm"
    if kinds == ["Split", "ByteLevel"] and r"\p{N}{1,3}" in steps[0]["pattern"].get("Regex", ""):
        return "smaug-bpe"
    raise NbagentError(
        "This model cannot be converted: its tokenizer is unknown. Use a GGUF of it."
    )


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: Mapping[str, Any], files: Mapping[str, Path]
) -> None:
    tokenizer = json.loads(files["tokenizer.json"].read_bytes())
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_pre_tokenizer(tokenizer))

    tokens = [f"[PAD{index}]" for index in range(config["vocab_size"])]
    types = [gguf.TokenType.UNUSED] * len(tokens)
    for token, index in tokenizer["model"]["vocab"].items():
        tokens[index], types[index] = token, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], types[added["id"]] = added["content"], kind
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])

    writer.add_add_bos_token(False)
    if config.get("bos_token_id") is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(int(np.ravel(config["eos_token_id"])[-1]))
    if "chat_template.jinja" in files:
        writer.add_chat_template(files["chat_template.jinja"].read_text(encoding="utf-8"))
    elif "tokenizer_config.json" in files:
        settings = json.loads(files["tokenizer_config.json"].read_bytes())
        if template := settings.get("chat_template"):
            writer.add_chat_template(template)


def _interleave_halves(weights: NDArray[Any], heads: int) -> NDArray[Any]:
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs."""
    halves = weights.reshape(heads, 2, -1, *weights.shape[1:])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _write_tensors(
    writer: gguf.GGUFWriter, config: Mapping[str, Any], shards: list[Path], emit: Listener
) -> None:
    names = gguf.get_tensor_name_map(
        _ARCHITECTURES[config["model_type"]], config["num_hidden_layers"]
    )
    rotated_heads = {"q_proj": config["num_attention_heads"], "k_proj": _kv_heads(config)}
    planned = []
    for shard in shards:
        with safe_open(shard, "numpy") as tensors:
            for key in sorted(tensors.keys()):
                name = names.get_name(key, try_suffixes=(".weight", ".bias"))
                if name is None:
                    raise NbagentError(f"This model has an unknown tensor {key}. Use a GGUF of it.")
                shape = tensors.get_slice(key).get_shape()
                dtype = np.dtype(np.float32 if len(shape) == 1 else np.float16)
                writer.add_tensor_info(name, shape, dtype, int(np.prod(shape)) * dtype.itemsize)
                planned.append((shard, key, dtype))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for done, (shard, key, dtype) in enumerate(planned):
        emit(Progress("Converting the model, step 1 of 2", done / len(planned)))
        # Opened for each tensor, so that the mapped file does not pile up in memory.
        with safe_open(shard, "numpy") as tensors:
            weights = tensors.get_tensor(key).astype(dtype)
        if heads := rotated_heads.get(key.split(".")[-2]):
            weights = _interleave_halves(weights, heads)
        writer.write_tensor_data(weights)


def _quantize(source: Path, target: Path, emit: Listener) -> None:
    def report(line: str) -> None:
        if match := _QUANTIZED_TENSOR.match(line):
            emit(Progress("Converting the model, step 2 of 2", int(match[1]) / int(match[2])))

    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_K_M
    options.nthread = usable_cores()
    with NativeLog(report) as log:
        failed = llama_cpp.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(options))
    if failed:
        raise NbagentError(f"Converting the model failed ({log.cause}). Use a GGUF of it.")
