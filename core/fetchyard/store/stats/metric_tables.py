"""The table of running totals behind the metrics."""

import sqlalchemy as sa

from fetchyard.store.db.tables import metadata, required

# Nothing here names a job or a host, so the table stays small, and deleting jobs takes nothing from it.
metric_totals = sa.Table(
    "metric_totals",
    metadata,
    required("name", primary_key=True),
    # The labels' values, with a space between them.
    required("labels", primary_key=True),
    # Of a histogram: a bucket's upper bound, or "sum".
    required("part", primary_key=True),
    required("value", sa.Double),
)
