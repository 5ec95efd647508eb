import contextlib
import shutil

import pytest

from fetchyard.settings import Settings, variable_name
from fetchyard.settings.research import ResearchSettings
from fetchyard.store.db.schema import open_database
from fetchyard_worker.net.rate_limits import pause_of
from tests.research.bench import Bench, store
from tests.research.manual import PAGES


@pytest.fixture(autouse=True)
def no_real_services(monkeypatch):
    pause_of.cache_clear()  # A new server may get the port of an earlier one.
    for field in ResearchSettings.model_fields:
        monkeypatch.delenv(variable_name(field), raising=False)


@pytest.fixture
def serve():
    """Closes the servers that are passed through it."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture(scope="session")
def home_with_the_manual(tmp_path_factory):
    home = tmp_path_factory.mktemp("manual")
    with contextlib.closing(open_database(Settings(home=home, autostart=False))) as database:
        store(database, *PAGES)
    return home


@pytest.fixture
def make_bench(tmp_path, home_with_the_manual):
    """A bench on SQLite that holds the small manual. Models are off unless a test names one."""
    home = shutil.copytree(home_with_the_manual, tmp_path / "home")
    with contextlib.closing(open_database(Settings(home=home, autostart=False))) as database:
        yield lambda **settings: Bench(database, **{"reranker_model": "off", "entailment_model": "off", **settings})
