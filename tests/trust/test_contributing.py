import re

import pytest

from support.surface import DOCS

ROOT = DOCS.parent
GUIDE = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"(?s)`(src/[\w/]+\.py)`[^`]*```(?:python|sql)\n(.*?)```", GUIDE)


@pytest.mark.parametrize(("file", "example"), EXAMPLES, ids=[file for file, _ in EXAMPLES])
def test_an_example_is_made_of_its_files_lines(file, example):
    real = {line.strip() for line in (ROOT / file).read_text(encoding="utf-8").splitlines()}
    assert [line for line in example.splitlines() if line.strip() not in real] == []


def test_every_example_names_its_file():
    assert len(EXAMPLES) == len(re.findall("```(?:python|sql)", GUIDE))


@pytest.mark.parametrize("page", ["CONTRIBUTING.md", "docs/architecture.md"])
def test_the_files_that_a_contributor_is_sent_to_exist(page):
    paths = re.findall(r"`(\w+/[\w/.*]*)`", (ROOT / page).read_text(encoding="utf-8"))
    folders = ROOT, ROOT / "src/onward"
    assert [path for path in paths if not any(any(it.glob(path)) for it in folders)] == []
