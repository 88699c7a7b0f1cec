"""Races tarn against other engines on the same Parquet files. Run it with scripts/bench."""
