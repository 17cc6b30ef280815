"""The parts of the Python API that `Relay` hands its work to."""
