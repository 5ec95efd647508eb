"""What a worker is there for. Queues follow roles, so a host with a GPU can take only model work."""

from fetchyard.work import Lane

ROLES = {"fetch": (Lane.FETCH, Lane.FETCH_BULK), "research": (Lane.RESEARCH, Lane.RESEARCH_BULK)}
"""The lanes that each role works."""
