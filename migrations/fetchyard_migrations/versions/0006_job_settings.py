"""The settings that a job was submitted under."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "job_settings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("record", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_job_settings"),
    )
    op.add_column("jobs", sa.Column("settings_id", sa.Text()))
    op.add_column("jobs", sa.Column("host_concurrency", sa.Integer()))
    op.add_column("jobs", sa.Column("host_delay", sa.Double()))
