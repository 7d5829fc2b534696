"""The parts of tests/twin; see doc/twin.md."""
