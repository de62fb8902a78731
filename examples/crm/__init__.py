"""A small customer app. It knows nothing of duebook: its functions take plain values and return a sentence."""
