"""One start: recover crashed runs, claim what is due, hand it to workers, and record the results."""
