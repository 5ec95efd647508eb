"""Logging for the processes that we run: one record a line, with its job's id, and with no secret."""

import json
import logging
import re
import sys
import threading
from contextvars import ContextVar
from datetime import UTC, datetime
from types import TracebackType

from fetchyard.settings import Settings
from fetchyard.telemetry.redaction import Redactor
from fetchyard.work import JobFacts

current_job: ContextVar[JobFacts | None] = ContextVar("current_job", default=None)
"""The job that this thread works for. Every record carries its id, a library's records too."""

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def configure(settings: Settings, file: str | None = None) -> None:
    handler = logging.FileHandler(file, encoding="utf-8") if file else logging.StreamHandler()
    handler.setFormatter(_Formatter(settings))
    # Libraries stay at WARNING whatever the level: their debug lines quote requests, headers and all.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _level(settings)), force=True)
    for name in ("fetchyard", "fetchyard_worker", "fetchyard_api", "fetchyard_mcp"):
        logging.getLogger(name).setLevel(_level(settings))
    # These three would write to standard error by themselves, past the redaction.
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda raised: _log_uncaught(raised.exc_type, raised.exc_value, raised.exc_traceback)


def _level(settings: Settings) -> int:
    return logging.getLevelNamesMapping()[settings.log_level.upper()]


def _log_uncaught(kind: type[BaseException], error: BaseException | None, _: TracebackType | None) -> None:
    if not issubclass(kind, SystemExit | KeyboardInterrupt):
        logging.getLogger(__name__).critical("Unexpected %s", kind.__name__, exc_info=error)


class _Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._redact, self._as_json = Redactor(settings), settings.log_format == "json"

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        message = self._redact(record.getMessage()).strip()
        exception = self._redact(self.formatException(record.exc_info)) if record.exc_info else ""
        fields: dict[str, object] = {}
        if job := current_job.get():
            fields = {"job_id": job.id, "trace_id": job.trace and job.trace.split("-")[1]}
        fields |= getattr(record, "fields", {})
        if self._as_json:
            origin = {"time": time, "level": record.levelname.lower(), "logger": record.name, "pid": record.process}
            line = {**origin, "message": message, **fields, "exception": exception or None}
            return json.dumps({name: value for name, value in line.items() if value is not None}, default=str)
        tag = f" job_id={fields['job_id']}" if "job_id" in fields else ""
        # A page's text must not be able to start a line of its own, or to drive the terminal.
        lines = [f"{time} {record.levelname}{tag} {message}", *(f"  {row}" for row in exception.splitlines())]
        return "\n".join(_CONTROL.sub(lambda found: ascii(found[0])[1:-1], row) for row in lines)
