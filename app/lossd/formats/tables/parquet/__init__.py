"""Parquet bodies."""
