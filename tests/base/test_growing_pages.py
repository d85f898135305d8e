import pytest

from onward.base.errors import OnwardError
from onward.base.paging import Pager


def second_page(later, grows=True):
    cursor = Pager("q", 3, None, grows=grows).page("abcdefg", str).next_cursor
    pager = Pager("q", 3, cursor, grows=grows)
    return "".join(pager.page(later[: pager.needed], str).items)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("xyabcdefg", "def"),
        ("bcdefg", "def"),
        ("abdefg", "def"),
        ("cabdefg", "def"),
        ("dabcefg", "efg"),
        ("fabcdeg", "deg"),
    ],
)
def test_a_growing_list_carries_on_from_where_it_was(later, expected):
    assert second_page(later) == expected


@pytest.mark.parametrize(("later", "grows"), [("abefg", True), ("xabcdefg", False)])
def test_a_cursor_whose_place_is_lost_is_refused(later, grows):
    with pytest.raises(OnwardError, match="results changed"):
        second_page(later, grows)
