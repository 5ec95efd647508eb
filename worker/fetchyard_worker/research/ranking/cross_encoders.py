"""Models that read two texts together, and give a logit for each of their labels."""

from typing import Any

from fetchyard.settings import Settings
from fetchyard_worker.research.ranking.encoders import MAX_TOKENS, Encoder, TorchModel, load

_QUESTION = "How long does a kettle take to boil?"
_TOLERATED_DRIFT = 1.0


class TorchEncoder(TorchModel):
    TASK = "reranker"
    LOADER = "AutoModelForSequenceClassification"
    CHECKS = (
        (_QUESTION, "A full kettle boils in about four minutes."),
        (_QUESTION, "Kettles are made of steel, glass or plastic. " * 12),
        (_QUESTION, "The ferry leaves at noon."),
    )

    @property
    def labels(self) -> dict[str, int]:
        return {label.lower(): number for number, label in self.model.config.id2label.items()}

    def forward(self, **tokens: Any) -> Any:
        return self.model(**tokens).logits

    def agrees(self, exact: list[float], quantized: list[float]) -> bool:
        return abs(exact[-1] - quantized[-1]) <= _TOLERATED_DRIFT


def load_reranker(settings: Settings) -> Encoder:
    return load(TorchEncoder, settings.reranker_model, MAX_TOKENS, settings)
