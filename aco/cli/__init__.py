"""The `aco-lab` command."""
