"""Connections, tables and the schema."""
