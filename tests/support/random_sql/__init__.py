"""Random queries whose answers SQL determines, to run on both tarn and PostgreSQL."""
