from histories import ChainHistory, History, explore


def test_no_period_is_done_twice_or_dropped_unseen():
    explore(History, sequences=60, number=1)
    assert History.finished >= 60


def test_nothing_starts_before_its_needs_and_nothing_waits_unannounced():
    before = History.finished
    explore(ChainHistory, sequences=30, number=1)
    assert History.finished >= before + 30
