"""Models that read two texts together: through torch, or on a CPU as int8 ONNX that is exported from the same model."""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock

from fetchyard import urls
from fetchyard.settings import Settings
from fetchyard_worker.research.ranking.loading import (
    choose_device,
    first_line,
    import_torch,
    installed,
    model_failure,
    pretrained,
    tokenizer_of,
)

MAX_TOKENS = 512
CANNOT_LOAD = 3
"""The exporter's exit status when the model itself, and not its export, is the trouble."""
_EXPORT_FORMAT = 2
_EXPORT_SECONDS = 800
_log = logging.getLogger(__name__)

Pairs = Sequence[tuple[str, str]]


class CrossEncoder(Protocol):
    def logits(self, pairs: Pairs) -> list[list[float]]: ...


class TorchEncoder:
    def __init__(self, name: str, device: str, **options: Any) -> None:
        torch = import_torch()
        from transformers import AutoModelForSequenceClassification

        precision = torch.float16 if device == "cuda" else torch.float32
        self.model = pretrained(AutoModelForSequenceClassification, name, dtype=precision, **options).to(device).eval()
        self.tokenizer = tokenizer_of(name)
        self.max_tokens = min(MAX_TOKENS, self.tokenizer.model_max_length)
        self.labels = {label.lower(): number for number, label in self.model.config.id2label.items()}
        # On a CPU padding costs more than batching saves.
        self._batch_size = 4 if device == "cpu" else 64

    def logits(self, pairs: Pairs) -> list[list[float]]:
        by_length = sorted(range(len(pairs)), key=lambda at: sum(map(len, pairs[at])))
        found: dict[int, list[float]] = {}
        for first in range(0, len(pairs), self._batch_size):
            batch = by_length[first : first + self._batch_size]
            texts = ([pairs[at][side] for at in batch] for side in (0, 1))
            inputs = self.tokenizer(
                *texts, padding=True, truncation=True, max_length=self.max_tokens, return_tensors="pt"
            )
            with import_torch().inference_mode():
                found.update(
                    zip(batch, self.model(**inputs.to(self.model.device)).logits.float().tolist(), strict=True)
                )
        return [found[at] for at in range(len(pairs))]


class OnnxEncoder:
    """Each pair runs alone, on one core. Nothing is padded, and no score depends on the other pairs."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def logits(self, pairs: Pairs) -> list[list[float]]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        with ThreadPoolExecutor(min(cores, 8)) as pool:
            return list(pool.map(self._run, pairs))

    def _run(self, pair: tuple[str, str]) -> list[float]:
        encoding = self._tokenizer.encode(*pair)
        inputs = {"input_ids": [encoding.ids], "token_type_ids": [encoding.type_ids]}
        row: list[float] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0].tolist()
        return row


def load_reranker(settings: Settings) -> CrossEncoder:
    name, device = settings.reranker_model, choose_device(settings)
    if device == "cpu" and installed("onnx", "onnxruntime"):
        try:
            return OnnxEncoder(_exported(name, settings.model_cache))
        except _NotLoadable as error:
            raise model_failure(str(error)) from None
        except Exception as error:  # Whatever stops the fast path, torch may still run the model.
            _log.warning("%s runs through torch, which is slower than ONNX: %s", name, first_line(error))
    return TorchEncoder(name, device)


class _NotLoadable(Exception):
    pass


def _exported(name: str, cache: Path) -> Path:
    """Exports in a process of its own, so that the worker never holds torch in memory."""
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    version = json.dumps([(file.name, file.stat().st_size, file.stat().st_mtime) for file in files])
    folder = cache / urls.digest(name, version, _EXPORT_FORMAT)
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            _log.info("Preparing the reranker %s; this happens once", name)
            command = [sys.executable, "-P", "-m", "fetchyard_worker.research.ranking.export", name, str(folder)]
            run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_EXPORT_SECONDS)
            if run.returncode:
                reason = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise (_NotLoadable if run.returncode == CANNOT_LOAD else RuntimeError)(reason)
    return folder
