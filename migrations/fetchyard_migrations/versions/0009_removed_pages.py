"""Pages that a crawl found removed stop being current, and the copies that a selector made can be found by address."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

# A page that was read again after the crawl missed it has come back.
_REMOVED = """
    SELECT steps.key FROM steps WHERE steps.change = 'removed' AND NOT EXISTS (
        SELECT 1 FROM snapshots JOIN pages ON pages.snapshot_id = snapshots.id
        WHERE snapshots.library_key = steps.key AND pages.checked_at > steps.finished_at
    )
"""


def upgrade() -> None:
    selected = sa.text("library_key IS NULL")
    op.create_index(
        "ix_snapshots_selected", "snapshots", ["final_url"], sqlite_where=selected, postgresql_where=selected
    )
    copies = f"SELECT id FROM snapshots WHERE library_key IN ({_REMOVED})"
    op.execute(f"UPDATE pages SET stale = TRUE WHERE snapshot_id IN ({copies})")
    op.execute(f"DELETE FROM library WHERE url_key IN ({_REMOVED})")
