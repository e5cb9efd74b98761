"""Bulk simulation of games, with the engine or the compiled kernel.

runner.py splits a `SimulationConfig` (batch.py) into batches, and plays them with kernel/ or with
the engine in worker processes (worker.py). Each game produces a `GameOutcome` (outcomes.py), and
outcomes are aggregated in a `SimulationSummary` (summary.py). background.py runs a simulation for
the TUI.
"""
