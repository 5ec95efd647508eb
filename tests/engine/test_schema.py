from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from fetchyard import FetchyardError
from fetchyard.store.db.schema import open_database
from fetchyard_migrations.comparison import comparison_options
from tests.support.deployment import Deployment


def test_migrations_and_tables_agree(database):
    options = comparison_options()
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection, opts=options), options["target_metadata"]) == []


def test_a_newer_database_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(FetchyardError, match=r"A newer Fetchyard wrote this database.*Upgrade Fetchyard"):
        open_database(database.settings)


@pytest.mark.parametrize("on_postgres", [False, True])
def test_processes_that_start_together_migrate_once(on_postgres, request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if on_postgres else ""
    deployment = Deployment(tmp_path, FETCHYARD_DATABASE_URL=url.replace("postgresql://", "postgres://"))
    with ThreadPoolExecutor() as threads:
        runs = list(threads.map(lambda _: deployment.run("db", "upgrade"), range(3)))
    assert [(run.returncode, run.stderr) for run in runs] == [(0, "")] * 3
