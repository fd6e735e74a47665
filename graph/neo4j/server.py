"""Where a Neo4j server is, and sessions with it. The password comes from the environment and is never stored."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from neil.ontology import InvalidInputError, NeilError

if TYPE_CHECKING:
    from neo4j import Session

PASSWORD_VARIABLE = "NEIL_NEO4J_PASSWORD"
CONNECT_SECONDS = 5

_URI = re.compile(r"(bolt|neo4j)(\+s|\+ssc)?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?/?", re.IGNORECASE)


class Neo4jError(NeilError):
    """Neo4j is down or refused. The next sync that succeeds catches up."""


@dataclass(frozen=True, slots=True)
class Server:
    uri: str
    user: str = "neo4j"
    database: str = "neo4j"

    def __post_init__(self) -> None:
        if not _URI.fullmatch(self.uri):  # the message leaves the address out, because it may hold a password
            raise InvalidInputError(
                "A Neo4j address is a scheme, a host and a port, such as bolt://localhost:7687 or "
                f"neo4j+s://example.org. The password goes in {PASSWORD_VARIABLE}."
            )

    @contextmanager
    def session(self) -> Iterator[Session]:
        """Nothing is retried, so that a learner loses no time to a server that is down."""
        from neo4j import GraphDatabase, exceptions

        password = os.environ.get(PASSWORD_VARIABLE)
        try:
            driver = GraphDatabase.driver(
                self.uri,
                auth=(self.user, password) if password else None,
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=CONNECT_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, exceptions.ConfigurationError) as error:
            raise InvalidInputError(f"{self.uri} is not a Neo4j address: {error}") from error
        try:
            with driver, driver.session(database=self.database, fetch_size=-1) as session:
                yield session
        except exceptions.AuthError as error:
            hint = "Check the password in" if password else "Put the password in"
            raise Neo4jError(f'Neo4j at {self.uri} refused user "{self.user}". {hint} {PASSWORD_VARIABLE}.') from error
        except exceptions.Neo4jError as error:
            raise Neo4jError(f"Neo4j at {self.uri} refused: {error.message}") from error
        except exceptions.DriverError as error:
            raise Neo4jError(f"Cannot reach Neo4j at {self.uri}: {' '.join(str(error).split())}") from error
        except ValueError as error:
            if not isinstance(error.__cause__, OSError):  # the driver reports some failures of DNS this way
                raise
            raise Neo4jError(f"Cannot reach Neo4j at {self.uri}: {error}") from error
