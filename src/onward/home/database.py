"""Opening, upgrading and writing Onward's SQLite files."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple, TypeVar

import apsw

from onward.base import deadline
from onward.base.errors import OnwardError
from onward.base.refs import AFTER_EVERY_PREFIX
from onward.home.location import make_private_folder
from onward.home.packing import Unpacker

BUSY_TIMEOUT_SECONDS = 60.0
IN_MEMORY = ":memory:"
_POLL_SECONDS = 0.002
_UNWRITABLE = (apsw.ReadOnlyError, apsw.CantOpenError, apsw.PermissionsError)
T = TypeVar("T")


class Schema(NamedTuple):
    file_name: str
    application_id: int
    migrations: tuple[str, ...]
    """Append only. A file's `user_version` counts those applied."""
    synchronous: str = "FULL"


class Database:
    """One connection. Where the home cannot be written, it is open for reading only."""

    def __init__(self, home: str, schema: Schema, timeout: float = BUSY_TIMEOUT_SECONDS) -> None:
        self.path = os.path.join(home, schema.file_name)
        self.timeout = timeout
        self.writable = True
        self._schema = schema
        self._waiting_until = 0.0
        if home == IN_MEMORY:
            self._connect(IN_MEMORY, apsw.SQLITE_OPEN_READWRITE)
            self.run(";".join(schema.migrations))
            return
        try:
            try:
                self._open_for_writing(home)
            except (*_UNWRITABLE, OSError) as error:
                if isinstance(error, FileExistsError | NotADirectoryError):
                    raise OnwardError("bad_home", f"The home {home} is not a folder.") from error
                self._open_for_reading()
        except (apsw.NotADBError, apsw.CorruptError) as error:
            raise self._damaged(error) from error

    def _damaged(self, cause: object) -> OnwardError:
        message = f"{self.path} is damaged ({cause}). It was left as it is: see `onward doctor`."
        return OnwardError("damaged", message)

    def _connect(self, name: str, flags: int) -> None:
        self.connection = apsw.Connection(name, flags=flags | apsw.SQLITE_OPEN_URI)
        self.connection.set_busy_handler(self._wait)
        self.connection.create_scalar_function("unpacked", Unpacker(), 1, deterministic=True)
        self.show_only(lambda project, ref: True)

    def show_only(self, test: Callable[[Any, Any], bool]) -> None:
        """Set what `in_reach(project, ref)` answers in this connection's queries."""
        self.connection.create_scalar_function("in_reach", test, 2)  # type: ignore[arg-type]

    def _wait(self, attempts: int) -> bool:
        # SQLite's own back-off sleeps up to 100 ms, and so misses the gaps in a long ingest.
        if attempts == 0:
            self._waiting_until = time.monotonic() + deadline.share(self.timeout)
        time.sleep(_POLL_SECONDS)
        return time.monotonic() < self._waiting_until

    def _open_for_writing(self, home: str) -> None:
        # SQLite takes an empty file for a new one. This tells one that has been emptied.
        was_made = os.path.join(home, f".{self._schema.file_name.partition('.')[0]}-made")
        if not os.path.exists(self.path):
            make_private_folder(home)
            with suppress(FileNotFoundError):
                os.remove(was_made)
            # Not opened and closed if it exists: that would drop this process's locks on it.
            with suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        elif os.path.exists(was_made) and not os.path.getsize(self.path):
            raise self._damaged("it is empty")
        self._connect(address(self.path), apsw.SQLITE_OPEN_READWRITE)
        if self.connection.readonly("main"):
            raise apsw.ReadOnlyError
        try:
            outdated = self._version() < len(self._schema.migrations)
        except apsw.IOError:
            # A full disk has no room for the file that processes share. Alone, it needs none.
            self.close()
            self._connect(address(self.path), apsw.SQLITE_OPEN_READWRITE)
            self.run("PRAGMA locking_mode = EXCLUSIVE")
            outdated = self._version() < len(self._schema.migrations)
        self.run(f"PRAGMA synchronous = {self._schema.synchronous}")
        if outdated:
            self._upgrade()
            os.close(os.open(was_made, os.O_CREAT | os.O_WRONLY, 0o600))

    def _open_for_reading(self) -> None:
        self.writable = False
        if not (os.path.exists(self.path) and os.path.getsize(self.path)):
            self._connect(":memory:", apsw.SQLITE_OPEN_READWRITE)
            self.run(";".join(self._schema.migrations))
            self.run("PRAGMA query_only = ON")
            return
        # With no write-ahead log there is no writer, and no way to make the lock file.
        mode = "mode=ro" if os.path.exists(self.path + "-shm") else "immutable=1"
        self._connect(f"{address(self.path)}?{mode}", apsw.SQLITE_OPEN_READONLY)
        if self._version() < len(self._schema.migrations):
            raise OnwardError("read_only", f"{self.path} needs an upgrade but is read-only here.")

    def _version(self) -> int:
        owner, version, tables = self.rows(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)"
            " FROM pragma_application_id, pragma_user_version"
        )[0]
        if owner != self._schema.application_id and (owner or tables):
            raise OnwardError("foreign_database", f"{self.path} is not Onward's. Move it away.")
        if version > len(self._schema.migrations):
            message = f"{self.path} was written by a newer Onward. Upgrade to open it."
            raise OnwardError("newer_database", message)
        return int(version)

    def _upgrade(self) -> None:
        attempts = 0
        while True:
            try:
                self.run("PRAGMA journal_mode = WAL")
                break
            except apsw.BusyError:
                # Two processes that switch at once fail without the busy handler being asked.
                if not self._wait(attempts):
                    raise
                attempts += 1
        with self.writing():
            version = self._version()
            if 0 < version < len(self._schema.migrations):
                self._back_up(version)
            for migration in self._schema.migrations[version:]:
                self.run(migration)
            self.run(f"PRAGMA application_id = {self._schema.application_id}")
            self.run(f"PRAGMA user_version = {len(self._schema.migrations)}")

    def _back_up(self, version: int) -> None:
        target = f"{self.path}.v{version}.backup"
        with suppress(FileNotFoundError):
            os.remove(target)
        reader = apsw.Connection(
            address(self.path), flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        )
        try:
            reader.execute("VACUUM INTO ?", (address(target),))
        finally:
            reader.close()
        os.chmod(target, 0o600)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def named(self, sql: str, *values: Any) -> Iterator[dict[str, Any]]:
        """Rows by column name, read as they are asked for."""
        cursor, names = self.connection.execute(sql, values), None
        for row in cursor:
            names = names or [name for name, _ in cursor.get_description()]
            yield dict(zip(names, row, strict=True))

    def records(self, kind: type[T], sql: str, *values: Any) -> list[T]:
        return [record(kind, row) for row in self.named(sql, *values)]

    def put(self, table: str, *rows: Mapping[str, Any], on_conflict: str = "ABORT") -> None:
        """Insert rows that all name the same columns."""
        if rows:
            columns, names = ",".join(rows[0]), ",".join(f":{name}" for name in rows[0])
            self.run_many(
                f"INSERT OR {on_conflict} INTO {table} ({columns}) VALUES ({names})", rows
            )

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, values)]

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        found = self.column(sql, *values)
        return found[0] if found else None

    def run(self, sql: str, *values: Any) -> None:
        # Drained, because apsw stops a script at the first statement that returns a row.
        self.rows(sql, *values)

    def run_many(self, sql: str, rows: Iterable[Any]) -> None:
        self.connection.executemany(sql, rows)

    def starting_with(self, table: str, prefix: str, where: str) -> list[str]:
        sql = f"SELECT ref FROM {table} WHERE ref >= ?1 AND ref < ?1 || ?2 AND {where} LIMIT 6"
        return self.column(sql, prefix, AFTER_EVERY_PREFIX)

    def neighbours(self, table: str, ref: str) -> list[str | None]:
        sql = f"""SELECT (SELECT max(ref) FROM {table} WHERE ref < ?1),
            (SELECT min(ref) FROM {table} WHERE ref > ?1)"""
        return list(self.rows(sql, ref)[0])

    def writing(self) -> AbstractContextManager[None]:
        """All or nothing. The lock is taken first, so what is read inside stays true."""
        return self._transaction("BEGIN IMMEDIATE")

    def reading(self) -> AbstractContextManager[None]:
        """One unchanging view, whatever others write meanwhile."""
        return self._transaction("BEGIN")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        self.run(begin)
        try:
            yield
            self.run("COMMIT")
        finally:
            if self.connection.in_transaction:
                self.run("ROLLBACK")

    def fault(self, table: str | None = None) -> str | None:
        """The first thing that SQLite finds wrong with the file, or with one table of it."""
        try:
            found = self.value(f"PRAGMA integrity_check({table or 1})")
        except (apsw.CorruptError, apsw.SQLError) as error:
            return str(error)
        return None if found == "ok" else str(found)

    def copy_from(self, other: "Database") -> None:
        """Replace all that it holds in one transaction, which is safe while others have it open."""
        with self.connection.backup("main", other.connection, "main") as copying:
            copying.step()

    def scrub(self) -> bool:
        """Remove deleted text from the file, its log and its backups.

        False means that a reader kept the write-ahead log in use; it is cleared when they leave.
        """
        self.run("VACUUM")
        folder, name = os.path.split(self.path)
        for other in os.listdir(folder):
            if other.startswith(f"{name}.v") and other.endswith(".backup"):
                os.remove(os.path.join(folder, other))
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.connection.close()


def record(kind: type[T], row: Mapping[str, Any], **instead: Any) -> T:
    """A Struct or NamedTuple from the columns that are named as its fields."""
    fields = getattr(kind, "__struct_fields__", None) or kind._fields  # type: ignore[attr-defined]
    return kind(**{name: row[name] for name in fields if name in row} | instead)


def address(path: str) -> str:
    """As a URI, which unlike a name can hold a path that is not UTF-8."""
    return "file:" + "".join(f"%{byte:02x}" for byte in os.fsencode(path))


def files_of(home: str, schema: Schema) -> list[str]:
    """Those that exist. The log is first, since it must never meet another file."""
    paths = (os.path.join(home, schema.file_name + ending) for ending in ("-wal", "-shm", ""))
    return list(filter(os.path.exists, paths))


def marks(values: Iterable[object]) -> str:
    """Placeholders for `IN (...)`."""
    return ",".join("?" for _ in values)
