"""Search and answers, as the handlers and the command line see them."""

from fetchyard_worker.research.researcher import Researcher
from fetchyard_worker.research.status import capabilities, diagnose

__all__ = ["Researcher", "capabilities", "diagnose"]
