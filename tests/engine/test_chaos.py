from chaos import shake


def test_the_promises_hold_under_random_kills(either):
    shake(either, kills=30, seed=1)
    assert {"OK", "CRASHED"} <= set(either.statuses())
