"""Keeps our libraries from reporting to their makers."""

import os

_SWITCHES = {
    "DO_NOT_TRACK": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    # Else transformers asks a service on the Hub to convert a model that has no safetensors file.
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    # Else litellm, which crawl4ai uses, downloads a price list when it is imported.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def turn_off_library_telemetry() -> None:
    """Call it before any of them is imported, since they read these once. Child processes inherit them."""
    os.environ.update(_SWITCHES)
