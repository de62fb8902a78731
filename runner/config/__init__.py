"""From the bytes of a jobs file to the model, or to a list of its faults."""
