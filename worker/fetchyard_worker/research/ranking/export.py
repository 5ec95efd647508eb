"""Writes a transformers model to a folder as int8 ONNX: `python -m ...export TASK MODEL MAX_TOKENS FOLDER`."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from fetchyard_worker.research.embedding.local import TorchEmbedder
from fetchyard_worker.research.ranking.cross_encoders import TorchEncoder
from fetchyard_worker.research.ranking.encoders import CANNOT_LOAD, OnnxModel, TorchModel
from fetchyard_worker.research.ranking.loading import first_line

_KINDS: tuple[type[TorchModel], ...] = (TorchEncoder, TorchEmbedder)
_SMOOTHING = 0.5


def smooth(source: TorchModel) -> None:
    """Move part of each channel's range from a layer's input into its weights, as SmoothQuant does.

    The results stay the same. But a few channels are many times larger than the rest, and would leave those only a few
    of int8's steps.
    """
    import torch

    layers = [module for module in source.model.modules() if isinstance(module, torch.nn.Linear)]
    peaks: dict[Any, Any] = {}

    def note(layer: Any, inputs: Any) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[layer] = torch.maximum(peaks.get(layer, peak), peak)

    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    source.rows(source.SMOOTHING_SAMPLES)
    for hook in hooks:
        hook.remove()
    for layer, peak in peaks.items():
        scale = (peak / peak.median()).nan_to_num(1, 1).clamp(min=1) ** _SMOOTHING
        layer.weight.data *= scale
        layer.register_forward_pre_hook(lambda _, inputs, inverse=1 / scale: inputs[0] * inverse)


def export(source: TorchModel, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

    exact = source.rows(source.CHECKS)
    smooth(source)
    example = source.tokenizer(*source.CHECKS[0], return_tensors="pt", return_attention_mask=False)
    names = list(example)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        whole, made = Path(scratch, "fp32.onnx"), Path(scratch, "made")
        made.mkdir()

        class Rows(torch.nn.Module):  # type: ignore[misc]
            def __init__(self) -> None:
                super().__init__()
                self.model = source.model

            def forward(self, *inputs: object) -> object:
                return source.forward(**dict(zip(names, inputs, strict=True)))

        axes = {name: {1: "tokens"} for name in names}
        inputs = tuple(example.values())
        torch.onnx.export(Rows().eval(), inputs, whole, input_names=names, dynamic_axes=axes, dynamo=False)
        # Seven-bit weights, because eight overflow on processors without VNNI.
        quantize_dynamic(
            whole,
            made / "model.onnx",
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        tokenizer = source.tokenizer.backend_tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(source.max_tokens)
        tokenizer.save(str(made / "tokenizer.json"))
        (made / "prompts.json").write_text(json.dumps(source.prompts))
        if not all(map(source.agrees, exact, OnnxModel(made).rows(source.CHECKS))):
            sys.exit("its int8 results differ too much from its own")
        made.rename(folder)


def main(task: str, name: str, max_tokens: str, folder: str) -> None:
    kind = next(kind for kind in _KINDS if task == kind.TASK)
    try:
        source = kind(name, "cpu", int(max_tokens), attn_implementation="eager")
    except (OSError, ValueError) as error:
        print(first_line(error), file=sys.stderr)
        sys.exit(CANNOT_LOAD)
    export(source, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
