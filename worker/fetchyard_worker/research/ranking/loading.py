"""Models in this process: loaded when first needed, and used by one caller at a time."""

import ctypes
import importlib.util
import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from fetchyard.extras import install_command
from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings

_RETRY_SECONDS = 300
_FEWEST_WORDS = 100
_Model = TypeVar("_Model")
_log = logging.getLogger(__name__)


def installed(*packages: str) -> bool:
    return all(importlib.util.find_spec(package) for package in packages)


def has_models_extra() -> bool:
    return installed("torch", "transformers")


def how_to_install_models() -> str:
    return f"install the extra with `{install_command('models')}`"


def model_failure(reason: str) -> FetchyardError:
    return FetchyardError("model_unavailable", f"{reason}.", blame="us")


def first_line(error: BaseException) -> str:
    return (str(error).strip().partition("\n")[0] or type(error).__name__)[:300].rstrip(".")


def import_torch() -> Any:
    # Left to spin while they wait, its threads run many times slower on cores that a crawl is using.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    import torch

    return torch


def choose_device(settings: Settings) -> str:
    if settings.model_device != "auto":
        return settings.model_device
    try:
        # Without a driver there is no GPU, and finding that out here spares the seconds that importing torch takes.
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "cpu"
    return "cuda" if import_torch().cuda.is_available() else "cpu"


def pretrained(loader: Any, name: str, **options: Any) -> Any:
    """From the local cache if it is there, so that a machine without a network never waits for the hub."""
    from transformers.utils import logging as transformers_logging

    transformers_logging.disable_progress_bar()
    try:
        return loader.from_pretrained(name, local_files_only=True, **options)
    except (OSError, ValueError):
        return loader.from_pretrained(name, **options)


def tokenizer_of(name: str) -> Any:
    """Where its files are missing, transformers raises nothing: it makes a tokenizer to which every word is unknown."""
    from transformers import AutoTokenizer

    def has_words(tokenizer: Any) -> bool:
        return len(tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()) >= _FEWEST_WORDS

    if has_words(tokenizer := pretrained(AutoTokenizer, name)):
        return tokenizer
    if has_words(tokenizer := AutoTokenizer.from_pretrained(name)):
        return tokenizer
    raise model_failure("its tokenizer has no vocabulary. Put tokenizer.json beside the model, or name another")


class Turns:
    """A lock that a caller who is waiting for an answer gets before any row of a batch."""

    def __init__(self, at_once: int = 1) -> None:
        self._changed = threading.Condition()
        self._free = at_once
        self._urgent = 0

    @contextmanager
    def take(self, *, bulk: bool) -> Iterator[None]:
        with self._changed:
            if bulk:
                self._changed.wait_for(lambda: self._free and not self._urgent)
            else:
                self._urgent += 1
                self._changed.wait_for(lambda: self._free)
                self._urgent -= 1
            self._free -= 1
        try:
            yield
        finally:
            with self._changed:
                self._free += 1
                self._changed.notify_all()


class LazyModel(Generic[_Model]):
    """Any failure, in loading or in use, is raised as `model_unavailable`. A failed load is not soon tried again."""

    def __init__(self, name: str, load: Callable[[], _Model]) -> None:
        self._name, self._load = name, load
        self._model: _Model | None = None
        self._turns = Turns()
        self._problem, self._retry_at = "", 0.0

    @contextmanager
    def use(self, *, bulk: bool) -> Iterator[_Model]:
        with self._turns.take(bulk=bulk):
            model = self._loaded()
            try:
                yield model
            except FetchyardError:
                raise
            except Exception as error:  # torch, onnxruntime and tokenizers share no base class.
                _log.exception("The model %s failed", self._name)
                raise model_failure(f"{self._name} failed: {first_line(error)}") from None

    def _loaded(self) -> _Model:
        if self._model is None and time.monotonic() >= self._retry_at:
            if not has_models_extra():
                raise model_failure(f"{self._name} needs torch and transformers; {how_to_install_models()}")
            try:
                self._model = self._load()
            except Exception as error:
                self._problem = f"{self._name} could not be loaded: {first_line(error)}"
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                _log.warning("%s", self._problem)
        if self._model is None:
            raise model_failure(self._problem)
        return self._model


_in_use: WeakValueDictionary[tuple[object, ...], LazyModel[Any]] = WeakValueDictionary()
_sharing = threading.Lock()


def shared_model(name: str, settings: Settings, load: Callable[[Settings], _Model], *more: object) -> LazyModel[_Model]:
    """Jobs whose settings differ in other ways use one copy. `more` is what else `load` takes from the settings."""
    key = (name, load, settings.model_device, settings.model_cache, *more)
    with _sharing:
        return _in_use.setdefault(key, LazyModel(name, lambda: load(settings)))
