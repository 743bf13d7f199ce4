"""The names that a user's functions give to trials."""

from __future__ import annotations

from . import _files, _folder
from ._spec import Spec
from ._trial import Trial


def name(trial: Trial, spec: Spec) -> None:
    trial.trainable_name = spec.title
    if spec.name_creator is not None:
        trial._name = str(spec.name_creator(trial))


def link(trial: Trial, spec: Spec) -> None:
    """A trial's folder has the name that the format gives it, so the user's name is a link to it."""
    if spec.dirname_creator is None:
        return
    chosen = str(spec.dirname_creator(trial))
    path = trial._folder.parent / chosen
    if path == trial._folder:
        return
    if chosen in ("", ".", "..") or "/" in chosen or _folder.index_of(path) is not None:
        raise ValueError(f"trial_dirname_creator must return a plain name for a folder, not {chosen!r}.")
    try:
        path.symlink_to(trial._folder.name)
    except OSError as error:
        _files.warn(f"{path} cannot be made ({error.strerror}). That trial's files are in {trial.path}.")
