def test_a_resolution_and_its_undoing_reach_the_other_machine(laptop, server, sync):
    log = laptop.log().user("Make refunds idempotent").limit()
    laptop.log(entrypoint="sdk-cli", start=log.clock).turn("Label the issue", "bug")
    sync(laptop, server)
    assert server.context().handoff.session == log.ref
    server.resolve(log.ref)
    sync(server, laptop)
    assert "Unfinished work" not in laptop.context().text
    laptop.reopen(log.ref)
    sync(laptop, server)
    assert "Unfinished work" in server.context().text
