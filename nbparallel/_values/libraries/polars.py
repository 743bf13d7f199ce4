"""polars. Most of its `Config` is kept in environment variables."""

from __future__ import annotations

from typing import Any

from ..library import WORD, Library
from ..rules import Hasher, MostlyRead, Snapshot, words
from ..settings import ABSENT, Items, Setters, Settings
from ..threads import Pool

_CALLS = """
    Config load load_from_file restore_defaults set_ascii_tables set_auto_structify set_decimal_separator
    set_engine_affinity set_float_precision set_fmt_float set_fmt_str_lengths set_fmt_table_cell_list_len
    set_streaming_chunk_size set_tbl_cell_alignment set_tbl_cell_numeric_alignment set_tbl_cols
    set_tbl_column_data_type_inline set_tbl_dataframe_shape_below set_tbl_formatting set_tbl_hide_column_data_types
    set_tbl_hide_column_names set_tbl_hide_dataframe_shape set_tbl_hide_dtype_separator set_tbl_rows
    set_tbl_width_chars set_thousands_separator set_trim_decimal_zeros set_verbose warn_unstable
"""


class Config(Settings):
    """The part that is not in the environment. An item is the name of its setter."""

    variables = "POLARS_"

    @property
    def _core(self) -> Any:
        return self.module.config.plr

    def read(self) -> Items:
        return {setter: get() for setter, get in self.module.config._POLARS_CFG_DIRECT_VARS.items()}

    def write(self, changes: Items) -> None:
        for setter, value in changes.items():
            if value is not ABSENT:
                # The public setter of one separator also sets the other.
                (getattr(self._core, setter, None) or getattr(self.module.Config, setter))(value)

    def reread_environment(self) -> None:
        if hasattr(self._core, "config_reload_env_vars"):
            self._core.config_reload_env_vars()


class Query(MostlyRead):
    """Nearly all of its methods return something new."""

    changing = words("extend append insert_column replace_column drop_in_place scatter clear_in_place")


class Frame(Query):
    is_data = is_opaque = True

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot(values=hasher.deep(value))

    def state(self, value: Any) -> Any:
        return value.clone()

    def restore(self, value: Any, state: Any) -> None:
        vars(value).update(vars(state))


LIBRARY = Library(
    dict.fromkeys(("DataFrame", "Series"), Frame()),
    default=Query(),
    settings=[Config("polars.Config")],
    setters=[Setters("polars", _CALLS, scopes="Config")],
    pool=Pool("polars", "POLARS_MAX_THREADS", fixed=True),
    is_heavy=True,
    names_in_strings={"sql": WORD},
)
