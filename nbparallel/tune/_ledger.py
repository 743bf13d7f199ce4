"""A trial's folder. Each function changes the disk and the `Trial` together.

The kernel may be killed between any two writes. So files and folders appear by renaming, and a
checkpoint holds a copy of its row: once it is there, that step is complete.
"""

from __future__ import annotations

import contextlib
import io
import os
import pickle
import re
import shutil
from pathlib import Path
from typing import Any, Literal, NoReturn

import msgspec

from . import _checkpoints, _constants, _edits, _files, _folder, _space
from ._checkpoints import Files
from ._constants import Constants
from ._keeping import Keeping
from ._objective import Row
from ._plain import is_exact, plain_config
from ._space import Config
from ._trial import STEP, Status, Trial

_RESULTS, _STATE, _ERRORS, _ROW = "result.json", "trial.json", "error.txt", ".result.json"
_PARAMS, _EXACT_PARAMS = "params.json", "params.pkl"
_SAVED = re.compile(r"(checkpoint|inherited)_([0-9]{6,})")
_OURS = re.compile(rf"\..*|(result|trial|params)\.json|params\.pkl|error\.txt|{_SAVED.pattern}")


class _State(msgspec.Struct, kw_only=True):
    """What trial.json holds. Each key but `status` may be absent."""

    status: Literal["PENDING", "TERMINATED", "ERROR"]
    error: str | None = None
    released: int = 0
    memo: dict[str, Any] | None = None
    steps: int | None = None  # of a finished trial
    stopped_early: bool | None = None
    cancelled: bool = False
    pauses: int = 0
    id: str | None = None
    name: str = ""


def _inherited(trial: Trial) -> Path:
    return trial._folder / f"inherited_{trial._saved:06}"


def _publish(folder: Path, files: Files) -> None:
    draft = _files.draft_of(folder)
    shutil.rmtree(draft, ignore_errors=True)
    _checkpoints.write_files(draft, files)
    _discard(folder)
    os.rename(draft, folder)


def _discard(folder: Path) -> None:
    if folder.exists():
        doomed = folder.with_name(f".{folder.name}.old")
        shutil.rmtree(doomed, ignore_errors=True)
        os.rename(folder, doomed)  # half a checkpoint must never look like one
        shutil.rmtree(doomed)


def _config_files(config: Config, constants: Constants) -> Files:
    exact = {} if is_exact(config) else {_EXACT_PARAMS: _checkpoints.to_pickle(constants.detach(config), "config")}
    return {**exact, _PARAMS: _files.to_json(plain_config(config))}


def _state(trial: Trial) -> bytes:
    status: Any = trial.status if trial.status in ("TERMINATED", "ERROR") else "PENDING"
    state = _State(
        status=status,
        error=trial.error,
        released=trial._released,
        memo=trial._memo,
        steps=trial._steps if status == "TERMINATED" else None,
        stopped_early=trial.stopped_early,
        cancelled=trial.status == "CANCELLED",
        pauses=trial._pauses,
        id=trial.trial_id,
        name=trial._name,
    )
    return _files.to_json(msgspec.structs.asdict(state))


def _line(row: Row) -> bytes:
    return _files.to_line({**row, "config": plain_config(row["config"])})


def create(trial: Trial, constants: Constants) -> None:
    _publish(trial._folder, {**_config_files(trial.config, constants), _STATE: _state(trial), _RESULTS: b""})


def set_status(trial: Trial, status: Status) -> None:
    trial.status = status
    _files.replace(trial._folder / _STATE, _state(trial))
    if status == "TERMINATED" and trial._inherited is not None:  # it was paused at its very last step
        trial._inherited = None
        _discard(_inherited(trial))


def add_error(trial: Trial, text: str) -> None:
    trial.error = text
    with open(trial._folder / _ERRORS, "a", encoding="utf-8", errors="backslashreplace") as file:
        file.write(f"{text}\n\n")


def set_config(trial: Trial, config: Config, constants: Constants) -> None:
    if config is not trial.config:
        trial.config = config
        (trial._folder / _EXACT_PARAMS).unlink(missing_ok=True)
        for name, content in _config_files(trial.config, constants).items():
            _files.replace(trial._folder / name, content)


def add_row(trial: Trial, row: Row) -> None:
    with open(trial._folder / _RESULTS, "ab") as file:
        file.write(_line(row))
    trial._rows.append(row)


def add_checkpoint(trial: Trial, files: Files, keeping: Keeping) -> None:
    """The state after the trial's last row."""
    _publish(trial._checkpoint_at(trial._steps), {**files, _ROW: _line(trial._rows[-1])})
    trial._checkpoints, trial._inherited = sorted({*trial._checkpoints, trial._steps}), None
    trial._checkpoints = keeping.steps(trial)
    _drop_checkpoints(trial)


def _drop_checkpoints(trial: Trial) -> None:
    """Those on disk that it no longer lists."""
    kept = set(trial._checkpoints)
    for match in map(_SAVED.fullmatch, os.listdir(trial._folder)):
        if match and not (match[1] == "checkpoint" and int(match[2]) in kept):
            _discard(trial._folder / match[0])


def inherit(trial: Trial, donor: Trial, config: Config, constants: Constants) -> None:
    """Its own checkpoint and config stay until it has made a step with the new ones."""
    hidden = {f".{name}": content for name, content in _config_files(config, constants).items()}
    _publish(_inherited(trial), {**_files_in(donor.checkpoint or ""), **hidden})
    trial._inherited = config


def _files_in(folder: str | Path) -> Files:
    ours = (_ROW, f".{_PARAMS}", f".{_EXACT_PARAMS}")
    return {name: content for name, content in _checkpoints.read_files(folder).items() if name not in ours}


def checkpoint_to_resume(trial: Trial) -> Files | None:
    if trial.checkpoint is None:
        return None
    return _files_in(trial.checkpoint if trial._inherited is None else _inherited(trial))


def rewind(trial: Trial, to_start: bool = False) -> None:
    """Drop the rows after its checkpoint, since those steps will be made again, and any half-written line."""
    if to_start:
        trial._checkpoints, trial._inherited = [], None
        _drop_checkpoints(trial)
    trial._rows = [row for row in trial._rows if row[STEP] <= (trial._saved or 0)]
    _files.replace(trial._folder / _RESULTS, b"".join(map(_line, trial._rows)))


def _is_output(name: str) -> bool:
    return not _OURS.fullmatch(name.partition("/")[0])


def read_outputs(folder: Path) -> Files:
    """The trainable's own files in a trial's folder."""
    entries = [entry for entry in folder.iterdir() if _is_output(entry.name)]
    paths = [path for entry in entries for path in (entry, *entry.rglob("*")) if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def outputs_of(trial: Trial) -> Files:
    if trial._is_tuners:
        return _checkpoints.read_files(trial._workplace, linked_folders=False)
    return read_outputs(trial._folder)


def write_outputs(trial: Trial, files: Files) -> None:
    own = {name: content for name, content in files.items() if trial._is_tuners or _is_output(name)}
    _checkpoints.write_files(trial._workplace, own)


def link_outputs(trial: Trial) -> None:
    """Programs look for a trial's files under its `path`. Where links cannot be made, the files are still kept."""
    if not trial._is_tuners:
        return
    with contextlib.suppress(OSError):
        for entry in trial._folder.iterdir():
            if entry.is_symlink() and not entry.exists():
                entry.unlink()
        for name in filter(_is_output, os.listdir(trial._workplace)):
            with contextlib.suppress(FileExistsError):
                (trial._folder / name).symlink_to(Path(trial._workplace.name, name))


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError("only data may be loaded")


def _read_config(folder: Path, prefix: str, constants: Constants | None) -> Config:
    """Without `constants` no code is run, and objects stay the words that JSON has for them."""
    config, path = _files.read_json(folder / f"{prefix}{_PARAMS}"), folder / f"{prefix}{_EXACT_PARAMS}"
    if not path.exists():
        return config
    if constants is not None:
        try:
            return _constants.attach(pickle.loads(path.read_bytes()), constants.by_name)
        except Exception as error:
            raise ValueError(f"{path} cannot be loaded ({error!r})") from error
    with contextlib.suppress(Exception):
        detached = _DataOnly(io.BytesIO(path.read_bytes())).load()
        words = dict(_space.walk(config))
        return _constants.attach(detached, {name: words[place] for place, name in detached[1]})
    return config


def read(index: int, folder: Path, constants: Constants | None) -> Trial:
    saved = [match for match in map(_SAVED.fullmatch, os.listdir(folder)) if match]
    steps = sorted(int(match[2]) for match in saved if match[1] == "checkpoint")
    step = max(steps, default=None)
    try:
        trial = Trial(index, folder, _read_config(folder, "", constants))
        trial._checkpoints = steps
        if constants is not None and step is not None and _inherited(trial).exists():
            trial._inherited = _read_config(_inherited(trial), ".", constants)
    except ValueError as error:
        raise ValueError(f"{error}. Mend it, or delete {folder} to do without that trial.") from error.__cause__
    state = _read_state(trial)
    rows, has_warned = _files.read_lines(folder / _RESULTS, STEP, is_complete=trial.status == "TERMINATED")
    trial._lost_rows = has_warned
    if trial.status == "TERMINATED" and not has_warned:
        expected = max(state.steps or 0, step or 0, rows[-1][STEP] if rows else 0)
        if len(rows) < expected:
            _warn_of_loss(trial, f"has {len(rows)} of the {expected} results that {trial.trial_id} made")
    if trial.checkpoint is not None and all(row[STEP] != step for row in rows):
        rows = sorted(rows + _files.read_lines(Path(trial.checkpoint, _ROW), STEP)[0], key=lambda row: row[STEP])
    written = plain_config(trial.config)
    for row in rows:
        if trial._is_tuners:
            row["config"] = _edits.with_objects(row.get("config", written), trial.config)
        else:
            row["config"] = trial.config if row.get("config", written) == written else row["config"]
    trial._rows = rows
    return trial


def _warn_of_loss(trial: Trial, fact: str) -> None:
    trial._lost_rows = True
    _files.warn(
        f"{trial._folder / _RESULTS} {fact}, so the best trial may be wrong. "
        f"Put the file back, or delete {trial._folder} and continue the search to run that trial again."
    )


def _read_state(trial: Trial) -> _State:
    path = trial._folder / _STATE
    try:
        state = msgspec.convert(_files.read_json(path), _State)
    except ValueError as error:
        fault = f"{path} is damaged ({error})" if isinstance(error, msgspec.ValidationError) else error
        _files.warn(f"{fault}, so {trial.trial_id} counts as unfinished.")
        return _State(status="PENDING")
    trial.status, trial.error = "CANCELLED" if state.cancelled else state.status, state.error
    trial._released, trial._memo, trial._stopped_early = state.released, state.memo, state.stopped_early
    trial.trial_id, trial._name, trial._pauses = state.id or trial.trial_id, state.name, state.pauses
    return state


def read_all(search: Path, constants: Constants | None = None) -> dict[int, Trial]:
    trials = {index: read(index, folder, constants) for index, folder in _folder.trial_folders(search).items()}
    if any(trial._rows for trial in trials.values()):
        for trial in trials.values():
            has_no_count = trial._stopped_early is None  # so only the other trials say what to expect
            if has_no_count and trial.status == "TERMINATED" and not trial._rows and not trial._lost_rows:
                _warn_of_loss(trial, f"has no results, although {trial.trial_id} finished")
    return trials
