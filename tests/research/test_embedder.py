"""The embedder: the real default model, and stand-ins for Ollama and for an OpenAI-compatible server."""

import shutil

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from fetchyard.failures import FetchyardError
from fetchyard.settings import Settings, of_jobs
from fetchyard.settings.models import DEFAULT_EMBEDDER
from fetchyard.vector_model import vector_model
from fetchyard_worker.net.rate_limits import Throttled
from fetchyard_worker.research import status
from fetchyard_worker.research.embedding.embedder import Embedder
from fetchyard_worker.research.embedding.local import TorchEmbedder, load_embedder
from fetchyard_worker.research.ranking import loading
from fetchyard_worker.research.ranking.encoders import OnnxModel
from fetchyard_worker.research.ranking.reranker import Report
from tests.support.embeddings import Embeddings, vector_of

TEXTS = ["Knead the dough and let it rise overnight.", "The ferry departs from the harbour at noon.", "渡轮 " * 3000]


def unit(rows):
    return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)


def test_the_default_model_finds_a_passage_that_shares_no_word_with_the_question():
    embedder, report = Embedder(Settings(embedder_model=DEFAULT_EMBEDDER)), Report()
    query, passages = (
        embedder.embed_query("When does my boat leave?", report),
        embedder.embed_passages(TEXTS, bulk=True),
    )
    assert passages.shape == (3, 384) and passages.dtype == query.dtype == np.float32
    assert np.linalg.norm(passages, axis=1) == pytest.approx(1, abs=1e-5)
    assert (passages @ query).argmax() == 1 and report.warnings == []
    assert embedder.understands("When?", TEXTS[:2]) and not embedder.understands("渡轮什么时候出发？", TEXTS[2:])


def test_the_export_embeds_as_torch_does():
    quick, inputs = load_embedder(Settings(embedder_model=DEFAULT_EMBEDDER, model_device="cpu")), [*zip(TEXTS[:2])]
    assert isinstance(quick, OnnxModel)
    exact = TorchEmbedder(DEFAULT_EMBEDDER, "cpu", 128).rows(inputs)
    assert (unit(quick.rows(inputs)) * unit(exact)).sum(axis=1).min() > 0.99


def test_pooling_and_prefixes_come_from_the_models_own_files(tmp_path):
    folder = tmp_path / "model"
    shutil.copytree(snapshot_download(DEFAULT_EMBEDDER, allow_patterns=["*.json", "*.safetensors", "*.txt"]), folder)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_mean_tokens": true, "pooling_mode_cls_token": false}')
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "q: ", "document": "d: "}}')
    model = TorchEmbedder(str(folder), "cpu", 128)
    assert model.prompts == {"query": "q: ", "passage": "d: "}
    mean = model.model(**model.tokenizer(TEXTS[0], return_tensors="pt")).last_hidden_state[0].mean(0).tolist()
    assert model.rows([*zip(TEXTS)])[0] == pytest.approx(mean, abs=1e-4), "Padding must not count in the mean."

    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_lasttoken": true}')
    with pytest.raises(ValueError, match="pooled by lasttoken"):
        TorchEmbedder(str(folder), "cpu", 128)
    (folder / "modules.json").unlink()
    with pytest.raises(ValueError, match="lacks the sentence-transformers files"):
        TorchEmbedder(str(folder), "cpu", 128)


def test_a_missing_embedder_is_reported_and_one_that_is_off_is_not(monkeypatch):
    monkeypatch.setattr(loading, "has_models_extra", lambda: False)
    report = Report()
    assert Embedder(Settings(embedder_model="off")).embed_query("a", report) is None and report.warnings == []
    assert Embedder(Settings(embedder_model="some/model")).embed_query("a", report) is None
    assert "by words alone" in report.warnings[0] and "[models]" in report.warnings[0]


@pytest.mark.parametrize(
    ("given", "asked"),
    [("", "/v1/embeddings"), ("/v1/", "/v1/embeddings"), ("/v1/embeddings",) * 2, ("/api/embed",) * 2],
)
def test_a_remote_embedder(serve, given, asked):
    server = serve(Embeddings())
    settings = Settings(embedder_url=server.url + given, embedder_model="tiny", embedder_passage_prefix="passage:")
    texts = [f"ferry {number}" for number in range(40)]
    found = Embedder(settings).embed_passages(texts, bulk=True)
    assert found == pytest.approx(unit([vector_of(f"passage: {text}") for text in texts]))
    assert server.calls == [(asked, "tiny", 32), (asked, "tiny", 8)]


@pytest.mark.parametrize(
    ("status_code", "body", "said"),
    [
        (404, {"error": 'model "tiny" not found, try pulling it first'}, "not found, try pulling"),
        (401, {"error": {"message": "Incorrect API key provided: hunter2"}}, "provided: ***"),
        (200, {"embeddings": []}, "did not give a vector"),
        (200, {"embeddings": [["a"]]}, "did not give a vector"),
        (200, {"embeddings": [[0, 0]]}, "empty, uneven or not finite"),
        (200, {"embeddings": [[float("nan"), 1]]}, "empty, uneven or not finite"),
    ],
)
def test_a_failing_server_leaves_the_words_and_fails_the_doctor(serve, status_code, body, said):
    server = serve(Embeddings())
    server.fail(status_code, body)
    models = {"embedder_model": "tiny", "reranker_model": "off"}
    settings, report = Settings(embedder_url=f"{server.url}/api/embed", embedder_api_key="hunter2", **models), Report()
    assert Embedder(settings).embed_query("a", report) is None
    assert "by words alone" in report.warnings[0] and said in report.warnings[0]
    [part] = [part for part in status.diagnose(settings) if part.name == "embedder"]
    assert part.state == "failing" and said in part.detail


def test_a_rate_limit_is_waited_out_by_a_step_that_has_time(serve):
    server = serve(Embeddings())
    server.fail(429, {}, **{"Retry-After": "20"})
    embedder = Embedder(Settings(embedder_url=server.url, embedder_model="tiny"))
    with pytest.raises(Throttled):
        embedder.embed_query("a", Report(patience=60))
    with pytest.raises(FetchyardError, match="429"):
        embedder.embed_passages(["a"], bulk=True)
    assert len(server.calls) == 1


def test_whatever_changes_the_vectors_changes_their_name(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"first weights")
    changes = [{}, {"embedder_max_tokens": 256}, {"embedder_url": "http://localhost"}, {"embedder_passage_prefix": "p"}]
    names = {vector_model(Settings(embedder_model=str(tmp_path), **change)) for change in changes}
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    assert len(names | {vector_model(Settings(embedder_model=model)) for model in (str(tmp_path), "a/b")}) == 6


def test_a_job_gets_its_workers_embedder_and_workers_on_demand_keep_their_clients():
    submitter, worker = Settings(embedder_model="theirs"), Settings(embedder_model="ours")
    assert of_jobs.for_job(worker, of_jobs.set_for_jobs(submitter)).embedder_model == "ours"
    assert of_jobs.for_on_demand_workers(submitter).embedder_model == "theirs"
    assert of_jobs.pool_of(submitter) != of_jobs.pool_of(worker)
