"""Logging for the processes that we run."""

import logging

from fetchyard.settings import Settings


def configure(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    for name in ("fetchyard", "fetchyard_worker", "fetchyard_api", "fetchyard_mcp"):
        logging.getLogger(name).setLevel(settings.log_level.upper())
