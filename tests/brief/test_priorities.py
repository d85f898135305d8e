from onward.brief import priorities
from onward.brief.layout import Layout, excerpt
from onward.brief.parts import WHOLE, Part, fuller, part

PARTS = {name: each for name, each in vars(priorities).items() if isinstance(each, Part)}


def test_no_part_shrinks_further_down_the_list():
    for name, each in PARTS.items():
        sizes = [size for _, size in each.steps]
        assert sizes == sorted(sizes), name


def test_the_earlier_line_gets_room_first_wherever_it_is_shown():
    first, second = part(), part()
    layout = Layout()
    layout.offer(layout.section(), second.worded("second"))
    layout.offer(layout.section(), first.worded("first"))
    assert layout.body(10) == "first\n\n"


def test_a_part_grows_to_fit_the_room_that_is_left():
    request = part(100)
    fuller(request, WHOLE)
    text = " ".join(f"Sentence number {n} says a thing." for n in range(200))
    for room in (700, 1_900, 3_300):
        layout = Layout()
        layout.offer(layout.section(), request.sized(lambda most: excerpt(text, most)))
        assert room - 60 < len(layout.body(room).encode()) <= room
