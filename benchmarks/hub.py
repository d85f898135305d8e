"""What a team's hub costs, on a PostgreSQL server that this starts.

Run as `python -m benchmarks.hub DATA`, where DATA holds `tools/grow_home.py` and `retrieval/`.
It needs Linux. All logs count as one project, so a search has the whole hub to choose from.
CPU is the client's seconds plus the server's.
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
from itertools import pairwise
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
HEADING = "| What | Clock | Against | Ratio | CPU | Against | Ratio |\n" + "|---" * 7 + "|"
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
    """A copy of a log gets its second half in steps, and each push has to read them."""
    number = 10_000 + secrets.randbelow(2**64)
    lines = renamed(log.read_bytes(), number).splitlines(keepends=True)
    copy = member.home / ".claude/projects/growing" / renamed(log.name.encode(), number).decode()
    copy.parent.mkdir(exist_ok=True)
    sql = "SELECT sum(messages) FROM onward.sessions WHERE owner = %s"
    ends = [len(lines) * (rounds + step) // (2 * rounds) for step in range(rounds + 1)]
    costs = []
    for start, end in pairwise([0, *ends]):
        with copy.open("ab") as file:
            file.writelines(lines[start:end])
        before = team.rows(sql, member.name)
        cost = team.run(member, *PUSH)[0]
        if start and team.rows(sql, member.name) != before:
            costs.append(cost)
    return median(costs)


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
        WHERE owner = %s AND EXISTS (SELECT FROM onward.segments WHERE session = id)"""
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
    print(f"\n{HEADING}")
    row(what, median(there[step:]), median(here[step:]))
    for at, query in enumerate(QUERIES, step):
        row(f"The same for `{query}`", median(there[at::step]), median(here[at::step]))
    print(f"\nTeam searches without a colleague's hit: {unanswered} of {len(there)}")


def multiply(team: Team, times: int) -> None:
    """Copies the hub's sessions inside the server, which is far quicker than pushing more."""
    listing = """SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0
        AND NOT attisdropped AND attgenerated = '' AND attidentity = ''"""
    renaming = {
        "id": "hashint8extended(id, copy)",
        "session": "hashint8extended(session, copy)",
        "ref": "ref || '-' || copy",
    }
    with team.server.connect(database=team.database) as db:
        for table in ("onward.sessions", "onward.records", "onward.segments"):
            names = [name for (name,) in db.execute(listing, [table])]
            values = ", ".join(renaming.get(name, name) for name in names)
            db.execute(
                f"""INSERT INTO {table} ({", ".join(names)})
                SELECT {values} FROM {table}, generate_series(2, {times}) AS copy"""
            )
        # What the end of a push and autovacuum would have done.
        db.execute("SELECT gin_clean_pending_list('onward.segments_by_term')")
        db.execute("ANALYZE")


def print_sizes(team: Team) -> None:
    sql = """SELECT relname, pg_table_size(relid) / 1e6, pg_indexes_size(relid) / 1e6
        FROM pg_stat_user_tables WHERE pg_total_relation_size(relid) > 5e5 ORDER BY 2 DESC"""
    for table, data, indexes in team.rows(sql):
        print(f"Table {table}: {data:,.0f} MB, and {indexes:,.0f} MB of indexes", flush=True)


def speed(options: argparse.Namespace, server: Server, home: Path) -> None:
    work, others = options.work or home, options.members - 1
    own = options.first_megabytes or options.megabytes / options.members
    source = options.logs or work / "logs"
    if not source.exists():
        size = (options.megabytes + options.local_megabytes) * 1.01 + 10 * options.members
        grow = [sys.executable, options.data / "tools/grow_home.py", source, str(size)]
        subprocess.run(grow, check=True, stdout=sys.stderr)
    project, alone = source / PROJECT, Member(work / "alone")
    members = [Member(work / f"member{number}") for number in range(options.members)]
    sizes = [options.local_megabytes, own, *[(options.megabytes - own) / others] * others]
    logs = shares(source, sizes)
    Member(home).run("demo")  # Compiles the modules.
    ingests = []
    for member, share in zip([alone, *members], logs, strict=True):
        ingests.append(member.first_ingest(share, source))
        member.run("ingest")
        as_one_project(member, project)
    team, first = Team(server, members, project, home), members[0]

    print(HEADING)
    pushed = team.run(first, *PUSH)[0]
    row(f"First push of {own:,g} MB, against its ingest", pushed, ingests[1])
    by_size = sorted((each for each in logs[1] if ".claude" in each.parts), key=os.path.getsize)
    for name, log in (("median", by_size[len(by_size) // 2]), ("largest", by_size[-1])):
        what = f"Push of the {name} session after a change, against the first push"
        row(what, changed_session(team, first, log, options.rounds), pushed)
    row("Withdrawing it all, against the first push", team.run(first, *LEAVE)[0], pushed)
    team.run(first, "hub", "join", server.url(first.name, team.database))
    everyone = Cost(*map(sum, zip(*ingests[1:], strict=True)))
    row(f"{len(members)} first pushes at once, against the ingests", all_at_once(team), everyone)

    held, whole = map(sum, zip(*(count_arrivals(team, each) for each in members), strict=True))
    print(f"\nSessions that arrived whole: {whole:,} of {held:,}", flush=True)

    for times in sorted({1, options.multiply}):
        multiply(team, times)
        size = f"{options.megabytes * times:,} MB" + f" ({times} copies)" * (times > 1)
        what = f"Team search of {size}, against {options.local_megabytes:,} MB locally"
        compare_searches(team, alone, what, options.rounds)
        print_sizes(team)
    assert whole == held, "sessions were lost"


def main() -> None:
    def path(typed: str) -> Path:
        return Path(typed).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="these parts")
    parser.add_argument("--members", type=int, default=10, help="two or more")
    parser.add_argument("--megabytes", type=int, default=5_000, help="of all members' logs")
    parser.add_argument("--first-megabytes", type=int, help="of the member who is timed alone")
    parser.add_argument("--multiply", type=int, default=1, help="also search this many copies")
    parser.add_argument("--local-megabytes", type=int, default=1_000, help="for the local search")
    parser.add_argument("--rounds", type=int, default=5, help="runs for each median")
    parser.add_argument("--work", type=path, help="keep the homes here, and use them again")
    parser.add_argument("--logs", type=path, help="a grown home on the same disk, only to be read")
    options = parser.parse_args()
    if not programs():
        parser.error(MISSING)
    if options.members < 2:
        parser.error("a team has two members or more")
    if (options.first_megabytes or 0) >= options.megabytes:
        parser.error("--first-megabytes is a part of --megabytes")
    with scratch_home() as home, running_server(durable=True) as server:
        if "speed" in options.only:
            speed(options, server, home)
        if "recall" in options.only:
            recall(options.data, server, home / "locomo")


if __name__ == "__main__":
    main()
