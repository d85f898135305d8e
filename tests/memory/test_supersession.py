"""A `supersedes:` that someone typed into a shared file."""

import pytest


def write(repo, name, front, text):
    (folder := repo / ".onward/memory").mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"---\n{front}\n---\n{text}\n")


@pytest.mark.parametrize(
    "named", ["ADR-1", "use-redis", "Use-Redis.md", ".onward/memory/use-redis.md"]
)
def test_it_retires_the_file_that_it_names(repo, onward, named):
    write(repo, "use-redis.md", "id: adr-1", "Use Redis")
    write(repo, "new.md", f"supersedes: {named}", "Use SQLite")
    [new] = onward.memories().items
    assert onward.show(new.supersedes).superseded_by == new.ref
    assert "Redis" not in onward.context().text


def test_it_retires_a_memory_only_if_the_user_shared_that(repo, onward):
    private, shared = onward.remember("Use Redis"), onward.share(onward.remember("Use tabs").ref)
    write(repo, "a.md", f"supersedes: {private.ref}", "Use SQLite")
    write(repo, "b.md", f"supersedes: {shared.ref[:8]}", "Use spaces")
    expected = {"Use Redis", "Use SQLite", "Use spaces"}
    assert {each.content for each in onward.memories().items} == expected
    (repo / shared.path).unlink()
    assert {each.content for each in onward.memories().items} == expected


def test_files_that_name_each_other_both_stay(repo, onward):
    write(repo, "a.md", "supersedes: b", "One")
    write(repo, "b.md", "supersedes: a", "Two")
    assert len(onward.memories().items) == 2
