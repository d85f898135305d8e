"""A PostgreSQL server of our own, on a socket in a temporary folder and on no port."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import psycopg
from psycopg import sql

MISSING = "PostgreSQL 15 or later is not installed. `.ci/run` shows how to get it."
WITH_PASSWORD = "guarded"
"""The one role that has to give a password."""
# A test's own PATH holds no PostgreSQL, so this is looked up on import.
_ON_PATH = shutil.which("postgres")


@cache
def programs():
    """The folder of the server's programs, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"), reverse=True)
    for server in filter(None, (_ON_PATH, *debian)):
        version = subprocess.check_output([server, "--version"], text=True)
        if int(re.search(r"\d+", version)[0]) >= 15:
            return Path(server).resolve().parent
    return None


class Server:
    def __init__(self, folder):
        self.folder = folder
        self._numbers = itertools.count(1)

    def url(self, role, database):
        return f"postgresql://{role}@/{database}?host={self.folder}"

    def connect(self, role="postgres", database="postgres"):
        return psycopg.connect(host=str(self.folder), user=role, dbname=database, autocommit=True)

    def add_role(self, name):
        with self.connect() as db:
            if not db.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [name]).fetchone():
                db.execute(sql.SQL("CREATE ROLE {} LOGIN").format(sql.Identifier(name)))

    def add_database(self, owner, options=""):
        """An empty one, whose owner is no superuser. Returns its name."""
        self.add_role(owner)
        name = f"hub{next(self._numbers)}"
        with self.connect() as db:
            db.execute(f"CREATE DATABASE {name} OWNER {owner} {options}")
        return name

    def drop_database(self, name):
        with self.connect() as db:
            db.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _group_of(user):
    import pwd  # Windows has none.

    return pwd.getpwnam(user).pw_gid


@contextmanager
def running_server(durable=False, **settings):
    # A socket's path has room for about a hundred bytes, and the server refuses to run as root.
    folder = Path(tempfile.mkdtemp(prefix="onward-pg-", dir="/tmp"))
    how = {"cwd": folder, "env": {"LC_ALL": "C"}}
    if os.geteuid() == 0:
        shutil.chown(folder, "nobody")
        how |= {"user": "nobody", "group": _group_of("nobody"), "extra_groups": []}
    data, log = folder / "data", folder / "log"
    settings = {"listen_addresses": "", "unix_socket_directories": folder, **settings}
    settings |= {} if durable else {"fsync": "off"}
    try:
        initdb = [programs() / "initdb", "-D", data, "-U", "postgres", "-E", "UTF8", "--no-sync"]
        subprocess.run([*initdb, "-A", "trust"], check=True, stdout=subprocess.DEVNULL, **how)
        rules = f"local all {WITH_PASSWORD} scram-sha-256\nlocal all all trust\n"
        (data / "pg_hba.conf").write_text(rules)
        options = [f"--{name}={value}" for name, value in settings.items()]
        command = [programs() / "postgres", "-D", data, *options]
        with log.open("w") as file, subprocess.Popen(command, stderr=file, **how) as process:
            try:
                yield _when_ready(Server(folder), process, log)
            finally:
                process.send_signal(signal.SIGQUIT)
    finally:
        shutil.rmtree(folder)


def _when_ready(server, process, log):
    for _ in range(1200):
        try:
            server.connect().close()
        except psycopg.OperationalError:
            if process.poll() is not None:
                break
            time.sleep(0.05)
        else:
            return server
    raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text()}")
