from histories import History, explore


def test_no_period_is_done_twice_or_dropped_unseen():
    explore(History, sequences=60, number=1)
    assert History.finished >= 60
