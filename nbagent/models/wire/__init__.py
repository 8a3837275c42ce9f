"""How each family of models spells a conversation and a call."""

from collections.abc import Mapping

from nbagent.models.wire.base import Wire
from nbagent.models.wire.chatml import ChatML, Qwen3, SmolLM3
from nbagent.models.wire.glm import Glm
from nbagent.models.wire.harmony import Harmony
from nbagent.models.wire.template import OwnTemplate


def choose_wire(
    architecture: str, template: str, specials: Mapping[str, int], bos: str, eos: str
) -> Wire:
    if architecture == "smollm3":
        return SmolLM3(specials)
    if {"<|channel|>", "<|call|>"} <= specials.keys():
        return Harmony(specials)
    if {"<arg_key>", "<|observation|>"} <= specials.keys():
        return Glm(specials)
    if "<|im_start|>" in template or not template:
        return Qwen3(specials) if "enable_thinking" in template else ChatML(specials)
    return OwnTemplate(specials, template, bos, eos)
