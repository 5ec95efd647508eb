"""The name that vectors are stored under. It changes with whatever changes the vectors, so that none are ever mixed."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from fetchyard.extras import install_command
from fetchyard.settings import Settings

READING_FORMAT = 2
"""The version of what an embedder is given to read for a passage."""
_SAMPLED_BYTES = 1 << 16


def vector_model(settings: Settings) -> str:
    name = settings.embedder_model
    parts = [name, f"format {READING_FORMAT}", f"{settings.embedder_max_tokens} tokens"]
    if settings.embedder_url:
        parts.append("remote")
    elif Path(name).is_dir():
        parts.append(f"weights {_fingerprint(Path(name))}")
    if settings.embedder_passage_prefix:
        parts.append(f"after {settings.embedder_passage_prefix.strip()}")
    return ", ".join(parts)


def why_no_embedder(settings: Settings) -> str | None:
    """What to tell an operator, if these settings give no vectors on this machine."""
    if settings.embedder_model == "off":
        cure = "unset FETCHYARD_EMBEDDER_MODEL to search by meaning"
    elif settings.embedder_url or (find_spec("torch") and find_spec("transformers")):
        return None
    else:
        cure = f"install the extra with `{install_command('models')}`, or set FETCHYARD_EMBEDDER_URL"
    return f"Pages are found by their words alone; {cure}."


def _fingerprint(folder: Path) -> str:
    """Tells one model in a folder from the next. Unlike the files' times, it is the same on each host."""
    digest = hashlib.sha256()
    for path in sorted((*folder.glob("*.safetensors"), *folder.glob("*.bin"))):
        with path.open("rb") as file:
            for eighth in range(8):
                file.seek(path.stat().st_size * eighth // 8)
                digest.update(file.read(_SAMPLED_BYTES))
    return digest.hexdigest()[:12]
