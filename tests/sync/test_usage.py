from support.machines import remote_text
from support.usage import answer


def test_usage_travels_and_each_call_is_sent_once(laptop, server, sync, remote):
    log = answer(laptop.log().user("Fix the login"), 70, model="early-model")
    answer(log, 1)
    sync(laptop, server)
    answer(log.limit().user("Go on"), 5)
    sync(laptop, server)
    assert server.stats() == laptop.stats()
    assert (server.stats().totals.output, server.stats().totals.limit_hits) == (76, 1)
    assert remote_text(remote).count("early-model") == 1
