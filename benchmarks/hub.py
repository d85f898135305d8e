"""What a team's hub costs, on a PostgreSQL server that this starts.

Run as `python -m benchmarks.hub DATA`, where DATA holds `tools/grow_home.py` and `retrieval/`.
It needs Linux. All logs count as one project, so a search has the whole hub to choose from.
"""

import argparse
import json
import os
import secrets
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import zstandard

from benchmarks.hub_recall import recall
from benchmarks.logs import renamed
from benchmarks.members import Cost, Member, shares
from benchmarks.scratch import scratch_home
from benchmarks.speed import PROJECT, QUERIES
from benchmarks.timing import family
from onward import Onward
from tests.support.postgres import MISSING, Server, programs, running_server

PARTS = ("speed", "recall")
OWNER = "keeper"
PUSH = ("hub", "push", "--yes")
SEARCH = ("search", "--keyword", "--json")
LEAVE = ("hub", "leave", "--withdraw", "--yes")


class Team:
    def __init__(self, server: Server, members: list[Member], project: Path, home: Path) -> None:
        self.server, self.members, self.project = server, members, project
        self.database = server.add_database(OWNER)
        self._pid = int((server.folder / "data/postmaster.pid").read_text().split()[0])
        owner = Member(home)
        owner.run("hub", "init", server.url(OWNER, self.database), folder=project)
        for member in members:
            server.add_role(member.name)
            owner.run("hub", "grant", member.name, folder=project)
            shutil.rmtree(member.home / ".onward/hub", ignore_errors=True)
            member.run("hub", "join", server.url(member.name, self.database), folder=project)

    def server_seconds(self) -> float:
        """With those of the connections that have ended."""
        ticks = sum(int(field) for each in family(self._pid) for field in each[11:15])
        return ticks / os.sysconf("SC_CLK_TCK")

    def run(self, member: Member, *words: str) -> tuple[Cost, bytes]:
        before = self.server_seconds()
        cost, printed = member.run(*words, folder=self.project)
        return cost._replace(server=self.server_seconds() - before), printed

    def rows(self, sql: str, *values: object) -> list[tuple]:
        with self.server.connect(database=self.database) as db:
            return db.execute(sql, values or None).fetchall()


def median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def row(what: str, ours: Cost, theirs: Cost) -> None:
    figures = (
        f"{ours.wall:.3g} s | {theirs.wall:.3g} s | {ours.wall / theirs.wall:.3g}",
        f"{ours.client:.3g} + {ours.server:.3g} s | {theirs.client + theirs.server:.3g} s",
        f"{(ours.client + ours.server) / (theirs.client + theirs.server):.3g}",
    )
    print(f"| {what} | {' | '.join(figures)} |", flush=True)


def as_one_project(member: Member, project: Path) -> None:
    with Onward(member.home / ".onward", project, discover=False) as onward:
        for name in set(onward.project_names()) - {str(project)}:
            onward.merge_projects(name, str(project))


def changed_session(team: Team, member: Member, log: Path, rounds: int) -> Cost:
    """A copy of a log gets its last lines a few at a time, and each push has to read them."""
    number = 10_000 + secrets.randbelow(2**64)
    lines = renamed(log.read_bytes(), number).splitlines(keepends=True)
    copy = member.home / ".claude/projects/growing" / renamed(log.name.encode(), number).decode()
    copy.parent.mkdir(exist_ok=True)
    sql = "SELECT sum(messages) FROM onward.sessions WHERE owner = %s"
    costs, size = [], len(lines) // 2
    for end in range(size, len(lines), max(1, size // rounds)):
        with copy.open("ab") as file:
            file.writelines(lines[end - max(1, size // rounds) if costs else 0 : end])
        before = team.rows(sql, member.name)
        cost = team.run(member, *PUSH)[0]
        costs.append((cost, team.rows(sql, member.name) != before))
    return median([cost for cost, has_changed in costs[1:] if has_changed])


def all_at_once(team: Team) -> Cost:
    start, before = time.perf_counter(), team.server_seconds()
    with ThreadPoolExecutor(len(team.members)) as pool:
        runs = list(pool.map(lambda each: each.run(*PUSH, folder=team.project), team.members))
    client = sum(cost.client for cost, _ in runs)
    return Cost(time.perf_counter() - start, client, team.server_seconds() - before)


def count_arrivals(team: Team, member: Member) -> tuple[int, int]:
    """The sessions in a home, and those of them that the hub holds whole and can search."""
    sql = """SELECT ref, (SELECT string_agg(data, '' ORDER BY part) FROM onward.records
        WHERE session = id) FROM onward.sessions
        WHERE owner = %s AND EXISTS (SELECT FROM onward.postings WHERE session = id)"""
    there = {}
    for ref, packed in team.rows(sql, member.name):
        with suppress(zstandard.ZstdError, TypeError):
            record = zstandard.ZstdDecompressor().decompressobj().decompress(packed)
            there[ref] = len(json.loads(record)["messages"])
    here = member.message_counts()
    return len(here), len(here.items() & there.items())


def compare_searches(team: Team, alone: Member, what: str, rounds: int) -> None:
    """The two take turns, and the first round is a warm-up."""
    there, here, unanswered = [], [], 0
    for query in QUERIES * (rounds + 1):
        cost, printed = team.run(team.members[0], *SEARCH, "--team", "--", query)
        there.append(cost)
        here.append(alone.run(*SEARCH, "--", query, folder=team.project)[0])
        # A search that gave up on the hub would pass for a quick one.
        unanswered += not any(hit.get("owner") for hit in json.loads(printed)["items"])
    step = len(QUERIES)
    row(what, median(there[step:]), median(here[step:]))
    for at, query in enumerate(QUERIES, step):
        row(f"The same for `{query}`", median(there[at::step]), median(here[at::step]))
    print(f"\nTeam searches without a colleague's hit: {unanswered} of {len(there)}")


def speed(options: argparse.Namespace, server: Server, home: Path) -> None:
    work, each_megabytes = options.work or home, options.megabytes / options.members
    source = options.logs or work / "logs"
    if not source.exists():
        size = (options.megabytes + options.local_megabytes) * 1.01 + 10 * options.members
        grow = [sys.executable, options.data / "tools/grow_home.py", source, str(size)]
        subprocess.run(grow, check=True, stdout=sys.stderr)
    work /= f"{options.members}x{each_megabytes:g}+{options.local_megabytes}"
    project, alone = source / PROJECT, Member(work / "alone")
    members = [Member(work / f"member{number}") for number in range(options.members)]
    logs = shares(source, [options.local_megabytes, *[each_megabytes] * options.members])
    Member(home).run("demo")  # Compiles the modules.
    ingests = []
    for member, share in zip([alone, *members], logs, strict=True):
        ingests.append(member.first_ingest(share, source))
        member.run("ingest")
        as_one_project(member, project)
    team, first = Team(server, members, project, home), members[0]

    print("| What | Clock | Against | Ratio | CPU, client + server | Against | Ratio |")
    print("|---|---|---|---|---|---|---|")
    pushed = team.run(first, *PUSH)[0]
    row(f"First push of {each_megabytes:,g} MB, against its ingest", pushed, ingests[1])
    by_size = sorted((each for each in logs[1] if ".claude" in each.parts), key=os.path.getsize)
    for name, log in (("median", by_size[len(by_size) // 2]), ("largest", by_size[-1])):
        what = f"Push of the {name} session after a change, against the first push"
        row(what, changed_session(team, first, log, 7), pushed)
    row("Withdrawing it all, against the first push", team.run(first, *LEAVE)[0], pushed)
    team.run(first, "hub", "join", server.url(first.name, team.database))
    everyone = Cost(*map(sum, zip(*ingests[1:], strict=True)))
    row(f"{len(members)} first pushes at once, against the ingests", all_at_once(team), everyone)

    what = f"Team search of {options.megabytes:,} MB, against {options.local_megabytes:,} MB here"
    compare_searches(team, alone, what, options.rounds)
    held, whole = map(sum, zip(*(count_arrivals(team, each) for each in members), strict=True))
    print(f"Sessions that arrived whole: {whole:,} of {held:,}")
    sql = """SELECT relname, pg_table_size(relid) / 1e6, pg_indexes_size(relid) / 1e6, n_live_tup
        FROM pg_stat_user_tables ORDER BY 2 DESC"""
    for table, data, indexes, count in team.rows(sql):
        print(f"Table {table}: {data:,.0f} MB, indexes {indexes:,.0f} MB, {count:,} rows")
    assert whole == held, "sessions were lost"


def main() -> None:
    def path(typed: str) -> Path:
        return Path(typed).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--members", type=int, default=10, help="two or more")
    parser.add_argument("--megabytes", type=int, default=5_000, help="of all members' logs")
    parser.add_argument("--local-megabytes", type=int, default=1_000, help="for the local search")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each query")
    parser.add_argument("--work", type=path, help="keep the homes here, and use them again")
    parser.add_argument("--logs", type=path, help="a grown home on the same disk, only to be read")
    options = parser.parse_args()
    if not programs():
        parser.error(MISSING)
    if options.members < 2:
        parser.error("a team has two members or more")
    with scratch_home() as home, running_server(durable=True) as server:
        if "speed" in options.only:
            speed(options, server, home)
        if "recall" in options.only:
            recall(options.data, server, home / "locomo")


if __name__ == "__main__":
    main()
