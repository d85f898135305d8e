"""Changing a memory that someone else has changed."""

import pytest

from onward.base.errors import OnwardError


def test_words_typed_into_a_shared_file_stay_in_the_history_once_replaced(onward, repo):
    shared = onward.share(onward.remember("Money is cents").ref)
    file = repo / shared.path
    file.write_text(file.read_text().replace("cents", "pence"))
    for text in ("Money is Decimal", "Money is float"):
        onward.update(shared.ref, content=text)
    history = [each.content.split()[-1] for each in onward.memory(shared.ref).revisions]
    assert history == ["cents", "cents", "pence", "Decimal", "float"]


def test_an_update_of_what_was_read_earlier_is_refused_once_that_has_changed(onward):
    seen = onward.remember("Money is cents")
    onward.update(seen.ref, content="Money is Decimal", seen=seen)
    with pytest.raises(OnwardError) as refused:
        onward.update(seen.ref, content="Money is float", seen=seen)
    assert refused.value.code == "conflict"
    assert onward.memory(seen.ref).content == "Money is Decimal"
