"""Writes the benchmarks' inputs. The same arguments always give the same bytes."""
