"""The SQLite file behind a base: its format version, connections and transactions."""

import json
import os
import sqlite3
import threading
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

from neil.ontology import BusyError, InvalidInputError, NeilError, NotFoundError
from neil.ontology.errors import StorageError

FILE_NAME = "graph.sqlite"
FORMAT_VERSION = 3
WRITE_WAIT_SECONDS = 120

Row = sqlite3.Row
DatabaseError = sqlite3.Error
"""A failure of SQLite that has not been translated into a `NeilError`."""


class Database:
    """One connection a thread, in WAL mode, so that readers never wait for the learner."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.path = folder / FILE_NAME
        self._local = threading.local()
        if not create and not self.path.exists():
            raise NotFoundError(f"There is no knowledge base in {folder}. `neil learn PHOTOS` makes one.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInputError(f"Cannot open a knowledge base in {folder}: {error}") from error
        version = self._version()
        if version > FORMAT_VERSION:
            self.close()
            raise NeilError(
                f"The base in {folder} has format {version}, and this NEIL reads format "
                f"{FORMAT_VERSION}. Upgrade NEIL to open it."
            )
        if version < FORMAT_VERSION:
            self._upgrade()

    @property
    def read_only(self) -> bool:
        return not (os.access(self.path.parent, os.W_OK) and os.access(self.path, os.W_OK))

    @property
    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None or (
            self._local.frozen and not connection.in_transaction and self._local.frozen != self._at_rest()
        ):
            connection = self._connect()
        return connection

    def _connect(self) -> sqlite3.Connection:
        """WAL mode writes files beside the base, even to read. If it cannot, open it immutable until it changes."""
        uri, frozen = self.path.absolute().as_uri(), None
        try:
            try:
                connection = _open(uri)
            except sqlite3.OperationalError:
                if (frozen := self._at_rest()) is None:
                    raise
                connection = _open(f"{uri}?immutable=1")
        except sqlite3.DatabaseError as error:
            self._refuse(error)
        self._local.connection, self._local.frozen = connection, frozen
        return connection

    def _at_rest(self) -> tuple[int, int] | None:
        """The file's size and time, if it holds every commit."""
        log = self.path.with_name(f"{FILE_NAME}-wal")
        if not self.path.exists() or (log.exists() and log.stat().st_size):
            return None
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def execute(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, parameters)
        except sqlite3.DatabaseError as error:
            self._refuse(error)
        except UnicodeEncodeError as error:  # a command line can hold any bytes
            raise InvalidInputError("An argument is not valid Unicode.") from error
        except OverflowError as error:
            raise InvalidInputError("An argument is too large.") from error

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        try:
            self._connection.executemany(sql, rows)
        except sqlite3.DatabaseError as error:
            self._refuse(error)

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(sql, *parameters).fetchone()
        return None if row is None else row[0]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. An inner transaction joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        if self._local.frozen:
            self._connect()  # the disk may have room again
        if self._local.frozen:
            raise cannot_write(self.path.parent, "SQLite cannot make its log")
        with self._until_commit("BEGIN IMMEDIATE") as connection:
            changes_before = connection.total_changes
            yield
            if connection.total_changes != changes_before:
                self.execute("UPDATE settings SET value = value + 1 WHERE key = 'revision'")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Every read inside sees one state of the base. Not for writing."""
        with nullcontext() if self._connection.in_transaction else self._until_commit("BEGIN"):
            yield

    @contextmanager
    def _until_commit(self, begin: str) -> Iterator[sqlite3.Connection]:
        connection = self.execute(begin).connection
        try:
            with connection:
                yield connection
        except sqlite3.DatabaseError as error:
            self._refuse(error)

    @property
    def revision(self) -> int:
        """Grows with each committed change, so that a view can tell when it is stale."""
        return int(self.setting("revision"))

    def setting(self, key: str, default: object = None) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", key)
        return default if stored is None else json.loads(stored)

    def set_setting(self, key: str, value: object) -> None:
        with self.transaction():
            self.execute("REPLACE INTO settings VALUES (?, ?)", key, json.dumps(value))

    def delete_setting(self, key: str) -> None:
        with self.transaction():
            self.execute("DELETE FROM settings WHERE key = ?", key)

    def integrity_errors(self) -> list[str]:
        """The first few findings of SQLite's own check. Empty for a sound file."""
        return [finding for (finding,) in self.execute("PRAGMA integrity_check(5)") if finding != "ok"]

    def broken_references(self) -> Counter[tuple[str, str]]:
        """The number of rows whose foreign key matches nothing, by their table and the table that they refer to."""
        return Counter((table, parent) for table, _, parent, _ in self.execute("PRAGMA foreign_key_check"))

    def copy_to(self, folder: Path) -> None:
        """One committed state, whoever is writing."""
        try:
            with closing(sqlite3.connect(folder / FILE_NAME)) as copy:
                self._connection.backup(copy)
        except sqlite3.DatabaseError as error:
            raise StorageError(f"Cannot copy the knowledge base: {error}.") from error

    def scrub(self) -> bool:
        """Leave no trace of deleted rows in free pages or in the log. False if a long reader still needs the log."""
        self.execute("VACUUM")
        return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Close this thread's connection. It opens again when needed."""
        self._connection.close()
        del self._local.connection

    def _refuse(self, error: sqlite3.DatabaseError) -> NoReturn:
        """Translate a fault of the disk or the file into a `NeilError`. An error in our SQL is raised unchanged."""
        folder = self.path.parent
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY:
                raise BusyError(f"Cannot write to the knowledge base: {error}") from error
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                raise StorageError(f"{self.path} is damaged: {error}. Restore a backup.") from error
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
                raise cannot_write(folder, str(error)) from error
        raise error

    def _version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def _upgrade(self) -> None:
        """A new base takes the same steps as an old one, from the first. They commit together."""
        self.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            found = self._version()  # another process may have got there first
            for version in range(found + 1, FORMAT_VERSION + 1):
                # executescript() would commit, and leave half a schema if the process died.
                for statement in _statements(version):
                    self.execute(statement)
                self.execute(f"PRAGMA user_version = {version}")
            if found == 0:
                self.set_setting("revision", 0)
                self.set_setting("base_id", str(uuid.uuid4()))


def cannot_write(folder: Path, reason: str) -> StorageError:
    """The refusal for any failed write to a base."""
    if not all(os.access(path, os.W_OK) for path in (folder, *folder.glob(FILE_NAME))):
        return StorageError(f"The knowledge base in {folder} is read-only. Copy it to a folder that you can write.")
    return StorageError(
        f"Cannot write to {folder}: the disk is full or failing ({reason}). "
        "The base is intact. Make room, and run the same command again."
    )


def _open(uri: str) -> sqlite3.Connection:
    connection = sqlite3.connect(uri, timeout=WRITE_WAIT_SECONDS, isolation_level=None, uri=True)
    connection.row_factory = Row
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA user_version")  # the first read, which is when SQLite opens its files
    return connection


def _statements(version: int) -> Iterator[str]:
    """What turns the format before into this one."""
    for script in sorted(files("neil.graph").joinpath("formats", str(version)).iterdir(), key=lambda file: file.name):
        statement = ""
        for line in script.read_text("utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                yield statement
                statement = ""
