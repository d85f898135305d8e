"""What the user has had to say in several sessions, and what only looks like it."""

from datetime import UTC, datetime, timedelta

import pytest

from onward.lessons.library import Library

from support.logs import ClaudeLog, CodexLog

TESTS = [
    "Fix the login bug. Add a test for this.",
    "make sure it's covered by a test",
    "can you write a regression test for the parser?",
]
NPM = ["always use npm", "use npm for this", "use npm please"]
COMMENTS = ["don't add comments to the code", "no comments please", "Stop adding comments"]
PUSHES = ["never push to main", "don't push directly to main"]
REFUSAL = "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"


def tell(repo, prompts):
    for place, prompt in enumerate(prompts):
        start = datetime.now(UTC) - timedelta(minutes=len(prompts) - place)
        (CodexLog if place % 2 else ClaudeLog)(repo, start=start).turn(prompt, "Done.")


def learnt(onward):
    onward.ingest()
    library = Library(onward._caller)
    library.learn()
    return library.lessons(["rule"])


def rules(onward):
    return [each.text for each in learnt(onward)]


@pytest.mark.parametrize(
    ("prompts", "rule"),
    [
        (TESTS, "Add a test for this."),
        (
            ["add tests for the cart", "write a test for the tax", "add a test for login"],
            "add a test",
        ),
        (["use pnpm, not npm", "No, we use pnpm here.", "don't use npm"], "use pnpm, not npm"),
        (["commit and update changelog"] * 3, "update changelog"),
        (PUSHES, "never push to main"),
        (
            ["run the linter before committing", "Always run lint before you commit"],
            "Always run lint before you commit",
        ),
        (
            [
                "commit messages must be in English",
                "write the commit message in English",
                "commit messages must be in English",
            ],
            "commit messages must be in English",
        ),
        (
            [
                "ask me before installing dependencies",
                "don't add packages without asking",
                "No new dependencies.",
            ],
            "don't add packages without asking",
        ),
        (["Nunca uses npm", "Arregla el login. Nunca uses npm"], "Nunca uses npm"),
    ],
)
def test_paraphrases_make_one_rule_in_the_clearest_words(repo, onward, prompts, rule):
    tell(repo, prompts)
    assert [(each.text, each.sessions) for each in learnt(onward)] == [(rule, len(prompts))]


@pytest.mark.parametrize(
    "prompts",
    [
        ["commit this", "fix it and commit", "make sure you push", "commit when you are done"],
        ["continue", "fix the tests", "review the branch", "run the tests", "open a PR"],
        ["I don't see the button", "it always crashes", "never mind", "don't worry about it"],
        ["don't change anything, just explain", "use option 2", "don't commit yet"],
        ["Implement the following plan:\n\nAlways use tabs.\nAdd a test."],
        ["Why?\n```\nDo not use eval\n```\n> Never use var.\nwarning: avoid, never use goto"],
        ['Make "Do not close this window. Always save your work first." red'],
        ["Here is what the reviewer wrote:\n\nAvoid global state. Never swallow errors."],
        ["look at this\n\n## Findings\n\nNever swallow errors."],
        [
            "Go on.\n\nYou must follow the conventions at all times. Do not ask for clarification."
            " Always produce a summary of your changes at the end. Never leave the tree dirty."
        ],
    ],
)
def test_what_merely_recurs_or_was_pasted_is_no_rule(repo, onward, prompts):
    tell(repo, prompts * 3)
    assert rules(onward) == []


def test_one_session_with_its_forks_and_subagents_makes_no_rule(repo, onward):
    log = ClaudeLog(repo).turn("Always use tabs", "Yes.").turn("always use tabs!", "Yes.")
    log.fork().turn("go on", "Done.")
    log.subagent("a").turn("Always use tabs", "Yes.")
    CodexLog(repo, source="exec").turn("Always use tabs", "Yes.")
    assert rules(onward) == []


def test_what_is_typed_in_refusing_a_tool_or_a_plan_counts(repo, onward):
    for tool in ("Bash", "ExitPlanMode"):
        log = ClaudeLog(repo).user("Set it up")
        log.tool(tool, {"command": "pip install x"}, f"{REFUSAL}never use pip", error=True)
    assert rules(onward) == ["never use pip"]


@pytest.mark.parametrize(
    ("earlier", "later", "left"),
    [
        (NPM, ["don't use npm, use pnpm"], ["don't use npm, use pnpm"]),
        (NPM, ["From now on use bun."], ["From now on use bun."]),
        (NPM, ["never use npm", "go on. Always use npm"], ["Always use npm"]),
        (TESTS, ["Stop adding tests"], ["Stop adding tests"]),
        (
            ["always update the changelog"] * 2,
            ["don't touch the changelog"],
            ["don't touch the changelog"],
        ),
        (COMMENTS, ["comments are fine now"], []),
        (TESTS, ["no need for a test this time"], ["Add a test for this."]),
        (TESTS, ["don't write tests for the generated client"], ["Add a test for this."]),
        (PUSHES, ["push to main", "you can push now"], ["never push to main"]),
    ],
)
def test_a_later_opposite_wins_but_an_exception_does_not(repo, onward, earlier, later, left):
    tell(repo, earlier + later)
    assert rules(onward) == left


@pytest.mark.parametrize(
    ("name", "text", "prompts"),
    [
        ("AGENTS.md", "\ufeffEvery change must be covered by tests.\r\n", TESTS),
        ("claude.md", "# Rules\r\n- **Never** merge a fix without a test\r\n", TESTS),
        (".cursor/rules/git.mdc", "Pushing to main is forbidden; open a PR.", PUSHES),
        ("../../.claude/CLAUDE.md", "- Avoid code comments", COMMENTS),
    ],
)
def test_what_an_instruction_file_says_is_left_out(repo, onward, name, text, prompts):
    tell(repo, prompts)
    assert len(rules(onward)) == 1
    (repo / name).parent.mkdir(parents=True, exist_ok=True)
    (repo / name).write_bytes(text.encode())
    assert rules(onward) == []


def test_a_file_that_only_names_the_subject_or_says_the_opposite_hides_nothing(repo, onward):
    (repo / "AGENTS.md").write_text("Run the tests with `make test`.\nDo not use npm.\n")
    tell(repo, TESTS + NPM)
    assert rules(onward) == ["always use npm", "Add a test for this."]


def test_what_a_memory_says_is_left_out(repo, onward):
    tell(repo, TESTS)
    onward.remember("Each bug fix needs a regression test.")
    assert rules(onward) == []


def test_a_rule_keeps_its_ref_as_evidence_grows(repo, onward):
    tell(repo, COMMENTS)
    (before,) = learnt(onward)
    tell(repo, ["never write comments"])
    assert [(each.ref, each.sessions) for each in learnt(onward)] == [(before.ref, 4)]
