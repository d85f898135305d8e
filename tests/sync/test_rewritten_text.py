from support.looking import said


def test_text_that_changes_in_a_log_of_the_same_length_is_sent_again(laptop, server, sync):
    log = laptop.log().turn("Which way?", "North")
    sync(laptop, server)

    log.path.write_text(log.path.read_text().replace("North", "South"))
    sync(laptop, server)

    assert said(server, log.ref)[-1] == ("assistant", "South")
