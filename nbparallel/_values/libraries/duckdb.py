"""DuckDB. Its SQL takes a frame by its variable's name."""

from __future__ import annotations

import re
import sys
from collections.abc import Set

from ..generators import Called
from ..library import WORD, Library
from ..rules import words

_CHANGES = re.compile(r"(^|;)\s*(create|insert|update|delete|drop|alter|attach|set|use|pragma)\s", re.IGNORECASE)
_CONTENTS = """
    select 1 from duckdb_tables() union all select 1 from duckdb_views() where not internal
    union all select 1 from duckdb_databases() where path is not null
"""


def _caution(calls: list[Called], strings: Set[str]) -> str:
    if all(call.name == "connect" for call in calls):
        return ""
    is_changed = any(map(_CHANGES.search, strings)) or any(
        call.name in ("register", "create_function") for call in calls
    )
    if not (is_changed or ("duckdb" in sys.modules and sys.modules["duckdb"].sql(_CONTENTS).fetchall())):
        return ""
    return (
        "DuckDB's default connection is each process's own, so its tables and settings are not shared with a remote "
        "cell. Keep them in a database file, or make them in a cell with `%%remote --setup`."
    )


LIBRARY = Library(
    names_in_strings=dict.fromkeys(words("sql execute query from_query table .sql .execute .query"), WORD),
    caution=_caution,
)
