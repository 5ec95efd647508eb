"""Runs a model that gives a row of numbers for a text, or for a pair: through torch, or on a CPU as int8 ONNX."""

import json
import logging
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock

from fetchyard import urls
from fetchyard.settings import Settings
from fetchyard_worker.cores import core_count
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
_EXPORT_FORMAT = 4
_EXPORT_SECONDS = 800
_log = logging.getLogger(__name__)

Inputs = Sequence[tuple[str, ...]]
"""Each is one text, or a pair."""


class TorchModel(ABC):
    TASK: ClassVar[str]
    """What the exporter and the log call it."""
    LOADER: ClassVar[str]
    """The class of transformers that loads it."""
    CHECKS: ClassVar[Inputs]
    """An export is kept only if it agrees with the model on these."""
    SMOOTHING_SAMPLES: ClassVar[Inputs] = ()
    """They show the exporter which channels run large. A model that loses little to int8 needs none."""

    def __init__(self, name: str, device: str, max_tokens: int = MAX_TOKENS, **options: Any) -> None:
        torch = import_torch()
        import transformers

        loader = getattr(transformers, self.LOADER)
        precision = torch.float16 if device == "cuda" else torch.float32
        self.model = pretrained(loader, name, dtype=precision, **options).to(device).eval()
        self.tokenizer = tokenizer_of(name)
        self.max_tokens = min(max_tokens, self.tokenizer.model_max_length)
        self.prompts: dict[str, str] = {}
        """What the model expects before a text, by the kind of text."""
        # On a CPU padding costs more than batching saves.
        self.batch_size = 4 if device == "cpu" else 64

    @abstractmethod
    def forward(self, **tokens: Any) -> Any:
        """A tensor with a row for each input. An export passes no attention mask, since it pads nothing."""

    @abstractmethod
    def agrees(self, exact: list[float], quantized: list[float]) -> bool: ...

    def rows(self, inputs: Inputs) -> list[list[float]]:
        by_length = sorted(range(len(inputs)), key=lambda at: sum(map(len, inputs[at])))
        found: dict[int, list[float]] = {}
        for first in range(0, len(inputs), self.batch_size):
            batch = by_length[first : first + self.batch_size]
            sides = map(list, zip(*(inputs[at] for at in batch), strict=True))
            tokens = self.tokenizer(
                *sides, padding=True, truncation=True, max_length=self.max_tokens, return_tensors="pt"
            )
            with import_torch().inference_mode():
                found.update(zip(batch, self.forward(**tokens.to(self.model.device)).float().tolist(), strict=True))
        return [found[at] for at in range(len(inputs))]


class OnnxModel:
    """Each input runs alone, on one core. Nothing is padded, and no row depends on the other inputs."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._threads = ThreadPoolExecutor(core_count(), thread_name_prefix="model")
        self.prompts: dict[str, str] = json.loads((folder / "prompts.json").read_bytes())
        self.batch_size = 4 * core_count()
        """So many inputs keep the cores busy, and still end too soon for a caller to notice."""

    def rows(self, inputs: Inputs) -> list[list[float]]:
        return list(self._threads.map(self._run, inputs))

    def _run(self, texts: tuple[str, ...]) -> list[float]:
        encoding = self._tokenizer.encode(texts[0], texts[1] if len(texts) == 2 else None)
        inputs = {"input_ids": [encoding.ids], "token_type_ids": [encoding.type_ids]}
        row: list[float] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0].tolist()
        return row


Encoder = TorchModel | OnnxModel


def load(kind: type[TorchModel], name: str, max_tokens: int, settings: Settings) -> Encoder:
    device = choose_device(settings)
    if device == "cpu" and installed("onnx", "onnxruntime"):
        try:
            return OnnxModel(_exported(kind.TASK, name, max_tokens, settings.model_cache))
        except _NotLoadable as error:
            raise model_failure(str(error)) from None
        except Exception as error:  # Whatever stops the fast path, torch may still run the model.
            _log.warning("%s runs through torch, which is slower than ONNX: %s", name, first_line(error))
    return kind(name, device, max_tokens)


class _NotLoadable(Exception):
    pass


def _exported(task: str, name: str, max_tokens: int, cache: Path) -> Path:
    """Exports in a process of its own, so that the worker never holds torch in memory."""
    files = sorted(Path(name).iterdir()) if Path(name).is_dir() else []
    version = json.dumps([(file.name, file.stat().st_size, file.stat().st_mtime) for file in files])
    folder = cache / urls.digest(task, name, version, max_tokens, _EXPORT_FORMAT)
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            _log.info("Preparing the %s %s; this happens once", task, name)
            exporter = [sys.executable, "-P", "-m", "fetchyard_worker.research.ranking.export"]
            command = [*exporter, task, name, str(max_tokens), str(folder)]
            run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_EXPORT_SECONDS)
            if run.returncode:
                reason = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise (_NotLoadable if run.returncode == CANNOT_LOAD else RuntimeError)(reason)
    return folder
