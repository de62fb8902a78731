"""The rules about slots: which have run, which runs next, and why one did not. Everything else asks here."""
