"""Words that no page has, and their corrections, on both databases."""

from fetchyard.store.pages import library
from fetchyard.store.search.passage_search import scope_of
from fetchyard_worker.research.search.spelling import corrected, unknown_words
from tests.research.bench import store

MANUAL = """# Upkeep

The autovacuum daemon runs a vacuum when the configuration says so. It will receive a separate signal from
`pg_cancel_backend`. Both postures suit MSSQL, a locker, a flash drive and JavaScript, since release 12345."""
OTHER = "The ferry to the lighthouse leaves at noon."
CORRECTIONS = {
    "autovaccum": "autovacuum",
    "When does VACCUM run?": "When does VACUUM run?",
    "Recieve a seperate signal": "Receive a separate signal",
    "configuraton of mysql": "configuration of mysql",
    "pg_cancel_bakcend()": "pg_cancel_backend()",
    **dict.fromkeys(("postgres", "mysql", "docker", "flask", "12354", "vacuums", "lighthuose", "", "?", "x" * 5000)),
}
UNKNOWN = {
    "Why doesn't the daemon's vacuuming run on MySQL, mysql or Node.js?": ["MySQL", "Node.js"],
    "How many signals does pg_cancel_backend() receive from javascript?": [],
    "`pg_kill_backend` and the ferry": ["pg_kill_backend", "ferry"],
    "autovaccum in C++ 地铁": ["autovaccum", "C++", "地铁"],
    "what is it": [],
}


def scope_with(connection, snapshot_ids):
    return scope_of(connection, [page.text_id for page in library.pages_by_id(connection, snapshot_ids).values()])


def test_slips_are_mended_and_missing_words_are_named(database):
    german = "Der Leuchtturm steht seit hundert Jahren auf einer Sandbank."
    ids = store(database, *((f"http://m.test/{at}", "", text) for at, text in enumerate((MANUAL, OTHER, german))))
    with database.read() as connection:
        scope = scope_with(connection, ids[:1])
        assert {query: corrected(connection, scope, query) for query in CORRECTIONS} == CORRECTIONS
        assert {query: unknown_words(connection, scope, query) for query in UNKNOWN} == UNKNOWN
        assert corrected(connection, scope_of(connection), "lighthuose") == "lighthouse"
        assert unknown_words(connection, scope_with(connection, ids[2:]), "Leuchtturmes Fähre") == ["Fähre"]
