"""A history in which there is one piece of work to recall and one error that was solved."""

from onward import Onward

from support.logs import ClaudeLog

WORK = "Round fares half up"
PROMPT = "round_fare in src/fares/rounding.py is off by a cent again"
CHECK = "pytest"
ERROR = "ModuleNotFoundError: No module named 'stationdb'"
FIX = "pip install -e vendor/stationdb"


def teach(repo):
    """Returns the log of that piece of work. Later sessions keep it out of the brief."""
    (repo / "src/fares").mkdir(parents=True)
    (repo / "src/fares/rounding.py").write_text("def round_fare(): ...\n")
    work = ClaudeLog(repo).user(f"{WORK} in round_fare").edit("src/fares/rounding.py")
    work.assistant("round_fare rounds half up.")
    solved = ClaudeLog(repo).user("Get the suite going").run(CHECK, ERROR, 1)
    solved.run(FIX, "Successfully installed").run(CHECK, "3 passed").assistant("It passes.")
    for topic in ("docks", "bells", "tyres", "maps"):
        ClaudeLog(repo).user(f"Describe the {topic}").edit(f"{topic}.md").assistant("Described.")
    with Onward() as onward:
        onward.lessons()
    return work
