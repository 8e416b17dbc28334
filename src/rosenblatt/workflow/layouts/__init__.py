"""The parts of a summary that several results share."""
