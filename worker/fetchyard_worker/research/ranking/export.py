"""Writes a transformers cross-encoder to a folder as int8 ONNX: `python -m ...export MODEL FOLDER`."""

import sys
import tempfile
from pathlib import Path

from fetchyard_worker.research.ranking.cross_encoders import CANNOT_LOAD, OnnxEncoder, TorchEncoder
from fetchyard_worker.research.ranking.loading import first_line

_QUESTION = "How long does a kettle take to boil?"
_CHECKS = [
    (_QUESTION, "A full kettle boils in about four minutes."),
    (_QUESTION, "Kettles are made of steel, glass or plastic. " * 12),
    (_QUESTION, "The ferry leaves at noon."),
]
_TOLERATED_DRIFT = 1.0


def export(source: TorchEncoder, folder: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic

    example = source.tokenizer(*_CHECKS[0], return_tensors="pt", return_attention_mask=False)
    names = list(example)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        whole, made = Path(scratch, "fp32.onnx"), Path(scratch, "made")
        made.mkdir()

        class Logits(torch.nn.Module):  # type: ignore[misc]
            def __init__(self) -> None:
                super().__init__()
                self.model = source.model

            def forward(self, *inputs: object) -> object:
                return self.model(**dict(zip(names, inputs, strict=True))).logits

        axes = {name: {1: "tokens"} for name in names}
        inputs = tuple(example.values())
        torch.onnx.export(Logits().eval(), inputs, whole, input_names=names, dynamic_axes=axes, dynamo=False)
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
        rows = zip(source.logits(_CHECKS), OnnxEncoder(made).logits(_CHECKS), strict=True)
        if any(abs(exact[-1] - quick[-1]) > _TOLERATED_DRIFT for exact, quick in rows):
            sys.exit("its int8 scores differ too much from its own")
        made.rename(folder)


if __name__ == "__main__":
    try:
        encoder = TorchEncoder(sys.argv[1], "cpu", attn_implementation="eager")
    except (OSError, ValueError) as error:
        print(first_line(error), file=sys.stderr)
        sys.exit(CANNOT_LOAD)
    export(encoder, Path(sys.argv[2]))
