"""Sluice's benchmarks, with the baselines and peers that they run beside. See scripts/benchmark."""
