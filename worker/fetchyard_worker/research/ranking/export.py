"""Writes a transformers model to a folder as int8 ONNX: `python -m ...export TASK MODEL MAX_TOKENS FOLDER`."""

import json
import sys
import tempfile
from pathlib import Path

from fetchyard_worker.research.embedding.local import TorchEmbedder
from fetchyard_worker.research.ranking.cross_encoders import TorchEncoder
from fetchyard_worker.research.ranking.encoders import CANNOT_LOAD, OnnxModel, TorchModel
from fetchyard_worker.research.ranking.loading import first_line

_KINDS: tuple[type[TorchModel], ...] = (TorchEncoder, TorchEmbedder)


def export(source: TorchModel, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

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
        if not all(map(source.agrees, source.rows(source.CHECKS), OnnxModel(made).rows(source.CHECKS))):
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
