"""Alembic migrations. They ship in the wheel, so an installed Fetchyard can upgrade its own database."""

from pathlib import Path


def revisions() -> list[str]:
    """Every revision, oldest first. A file's name starts with its revision, so this needs no Alembic."""
    return sorted(file.name[:4] for file in (Path(__file__).parent / "versions").glob("[0-9][0-9][0-9][0-9]_*.py"))
