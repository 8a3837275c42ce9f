"""Opening a database for one transaction, which the database itself holds to reading if asked."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import sqlalchemy

from nbagent.core.access import display_path
from nbagent.core.context import ToolContext
from nbagent.core.errors import ToolError
from nbagent.core.replacing import require_unmoved
from nbagent.core.secret import MASK
from nbagent.core.wording import one_line, shorten
from nbagent.tables.stopping import watching

# Those whose read-only transactions are known, each with sqlglot's name for it.
DIALECTS = {"postgresql": "postgres", "sqlite": "sqlite", "duckdb": "duckdb"}
FAILURES = (sqlalchemy.exc.SQLAlchemyError, duckdb.Error, sqlite3.Error)
_SQLITE_STEPS_BETWEEN_CHECKS = 100_000


def dialect_of(database: Any) -> str:
    if not isinstance(database, Path):
        if (name := database.dialect.name) not in ("postgresql", "sqlite"):
            raise ToolError(
                f"Only PostgreSQL and SQLite engines can be used, not {name}.", recoverable=False
            )
        return str(name)
    if database.is_dir():
        raise ToolError(f"{display_path(database)} is a folder. Give a SQLite or DuckDB file.")
    if not database.exists() or not database.stat().st_size:
        return "duckdb" if database.suffix.lower() in (".duckdb", ".ddb") else "sqlite"
    with database.open("rb") as stream:
        start = stream.read(16)
    if start == b"SQLite format 3\0" or start[8:12] == b"DUCK":
        return "duckdb" if start[8:12] == b"DUCK" else "sqlite"
    raise ToolError(f"{display_path(database)} is no SQLite or DuckDB database.")


def title_of(database: Any) -> str:
    if isinstance(database, Path):
        return display_path(database)
    url = database.url
    return f"{url.database or 'memory'}{f' on {url.host}' * bool(url.host)}"


def cause_of(error: Exception, database: Any) -> str:
    """Without SQLAlchemy's echo of the statement and its values, or any password."""
    text = str(getattr(error, "orig", None) or error).partition("\nLINE ")[0]
    if url := getattr(database, "url", None):
        for password in filter(None, (url.password, url.query.get("password"))):
            text = text.replace(password, MASK)
    if "different configuration" in text or "set lock on file" in text:
        return "The file is open in another connection. Close that one first."
    return shorten(one_line(text), 300)


@contextmanager
def duckdb_file(path: Path, read_only: bool) -> Iterator[Any]:
    require_unmoved(path)
    sealed: dict[str, Any] = dict.fromkeys(
        ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions"),
        False,
    )
    with duckdb.connect(path, read_only, sealed) as connection:
        connection.execute(
            "SET python_enable_replacements = false; SET enable_progress_bar = false"
        )
        yield connection


def engine_of(database: Any, read_only: bool) -> Any:
    if not isinstance(database, Path):
        return database
    require_unmoved(database)
    address = f"{database.as_uri()}?mode={'ro' if read_only else 'rwc'}"
    return sqlalchemy.create_engine(
        "sqlite://",
        creator=lambda: sqlite3.connect(address, uri=True),
        poolclass=sqlalchemy.NullPool,
    )


@contextmanager
def transaction(database: Any, read_only: bool, context: ToolContext) -> Iterator[Any]:
    """A SQLAlchemy connection. What is not committed is rolled back."""
    with engine_of(database, read_only).connect() as connection, ExitStack() as stack:
        driver = connection.connection.driver_connection
        stop: Callable[[], object]
        if connection.dialect.name == "sqlite":
            stop = driver.interrupt
            # Python runs only between SQLite's steps, and that is when it sees an interrupt.
            driver.set_progress_handler(lambda: None, _SQLITE_STEPS_BETWEEN_CHECKS)
            stack.callback(driver.set_progress_handler, None, 0)
            (before,) = driver.execute("PRAGMA query_only").fetchone()
            driver.execute(f"PRAGMA query_only = {int(before or read_only)}")
            stack.callback(driver.execute, f"PRAGMA query_only = {before}")
            if not read_only and not driver.in_transaction:
                connection.exec_driver_sql("BEGIN")  # the driver starts none before CREATE or DROP
        else:
            stop = getattr(driver, "cancel", tuple)
            # An engine may be set to commit each statement by itself.
            connection.execution_options(
                isolation_level=connection.default_isolation_level.replace(
                    "AUTOCOMMIT", "READ COMMITTED"
                )
            )
            if read_only:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        stack.enter_context(watching(stop, context))
        try:
            yield connection
        except sqlalchemy.exc.OperationalError as error:
            if str(error.orig) == "interrupted" and not context.cancelled:
                raise KeyboardInterrupt from None  # SQLite swallows it
            raise
