from onward.brief import priorities

PARTS = {name: part for name, part in vars(priorities).items() if isinstance(part, priorities.Part)}


def test_the_table_is_written_in_the_order_in_which_parts_get_room():
    for is_finished in (False, True):
        names = [name for name in PARTS if name.startswith("FINISHED_") == is_finished]
        assert names == sorted(names, key=lambda name: PARTS[name].ranks[0])


def test_every_form_has_its_size_and_step_and_follows_the_shorter_one():
    for name, (ranks, sizes, steps) in PARTS.items():
        assert ranks == sorted(ranks), name
        assert len(sizes or ranks) == len(steps or ranks) == len(ranks), name
