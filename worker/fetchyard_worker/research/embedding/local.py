"""An embedding model in this process. Its sentence-transformers files say how to pool it and what to put first."""

import json
import math
from pathlib import Path
from typing import Any

from fetchyard.settings import Settings
from fetchyard_worker.research.ranking.encoders import Encoder, TorchModel, load

_LEAST_COSINE = 0.97
_KNOWN_MODULES = {"Transformer", "Pooling", "Normalize"}
_POOLINGS = {"cls": "cls", "cls_token": "cls", "mean": "mean", "mean_tokens": "mean"}
_CURE = "Name another model, or serve this one and set FETCHYARD_EMBEDDER_URL"


class TorchEmbedder(TorchModel):
    TASK = "embedder"
    LOADER = "AutoModel"
    CHECKS = (("How long does a kettle take to boil?",), ("Kettles are made of steel, glass or plastic. " * 12,))
    SMOOTHING_SAMPLES = (
        ("Why is my sourdough flat?",),
        ("Timetables. Winter: From 3 November the ferry leaves at 12:40, and returns (weather allowing) before dusk.",),
        ("Reference. open(path, mode='r'): Returns a file object, or raises OSError. Example: for line in f: n += 1",),
        ("The committee, which had met twice, found no evidence for the claim. Its report was never published. " * 4,),
        ("Die Fähre legt mittags ab. Le bac part à midi. Паром уходит в полдень. 渡轮中午出发。",),
    )

    def __init__(self, name: str, device: str, max_tokens: int, **options: Any) -> None:
        super().__init__(name, device, max_tokens, **options)
        prompts = (_json_of(name, "config_sentence_transformers.json") or {}).get("prompts") or {}
        passage = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
        self.prompts = {"query": prompts.get("query") or "", "passage": passage or ""}
        self._pooling = _pooling_of(name)

    def forward(self, **tokens: Any) -> Any:
        states = self.model(**tokens).last_hidden_state
        if self._pooling == "cls":
            return states[:, 0]
        if "attention_mask" not in tokens:
            return states.mean(1)
        mask = tokens["attention_mask"].unsqueeze(-1)
        return (states.float() * mask).sum(1) / mask.sum(1)

    def agrees(self, exact: list[float], quantized: list[float]) -> bool:
        product = sum(first * second for first, second in zip(exact, quantized, strict=True))
        return product >= _LEAST_COSINE * math.hypot(*exact) * math.hypot(*quantized)


def load_embedder(settings: Settings) -> Encoder:
    return load(TorchEmbedder, settings.embedder_model, settings.embedder_max_tokens, settings)


def _pooling_of(name: str) -> str:
    folders = {module["type"].rpartition(".")[2]: module["path"] for module in _json_of(name, "modules.json") or ()}
    config = _json_of(name, f"{folders['Pooling']}/config.json") if "Pooling" in folders else None
    if not config:
        raise ValueError(f"it lacks the sentence-transformers files that say how to pool it. {_CURE}")
    if unknown := folders.keys() - _KNOWN_MODULES:
        raise ValueError(f"it has a {min(unknown)} module, which Fetchyard cannot run. {_CURE}")
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on]
    mode = str(config.get("pooling_mode") or " and ".join(flags))
    if mode not in _POOLINGS:
        raise ValueError(f"it is pooled by {mode}, and Fetchyard pools by the first token or the mean. {_CURE}")
    return _POOLINGS[mode]


def _json_of(name: str, file: str) -> Any:
    """One of a model's files, or None. The cache comes first, so that a machine without a network does not wait."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    try:
        if Path(name).is_dir():
            return json.loads(Path(name, file).read_bytes())
        found = try_to_load_from_cache(name, file) or hf_hub_download(name, file)
    except (FileNotFoundError, EntryNotFoundError):
        return None
    # The cache also remembers that a file does not exist, and then gives no path.
    return json.loads(Path(found).read_bytes()) if isinstance(found, str) else None
