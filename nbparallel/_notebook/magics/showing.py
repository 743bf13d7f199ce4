"""`%nbparallel show`, for a front end that has lost a cell's output and has no extension to put it back."""

from __future__ import annotations

import json

from IPython.core.error import UsageError

from ... import _words
from ..outputs import Cell
from ..session import Session
from ..transcripts import marks
from ..transcripts.transcript import Piece
from .keeping import cell_numbers


def show(session: Session, *words: str) -> None:
    numbers, kept = cell_numbers("show", words), session.outputs.recorder.with_tasks()
    counts = [run.count for run in kept]
    if unknown := sorted(numbers - set(counts)):
        known = f"The latest that are kept: {_words.listed(f'[{n}]' for n in counts[::-1])}." if kept else ""
        raise UsageError(f"No output of cell [{unknown[0]}] is kept. Only cells with tasks have any. {known}".strip())
    if not kept:
        print("No cell has had tasks yet.")
    chosen = [run for run in kept if run.count in numbers or "all" in words] if words else kept[-1:]
    here = session.outputs.latest
    for run in chosen:
        so_far = f", so far (`%nbparallel show {run.count}` again gives what comes later)" if run.is_open else ""
        here.write("stdout", f"Cell [{run.count}]{so_far}:\n")
        for piece in run.pieces:
            _replay(piece, here)


def _replay(piece: Piece, cell: Cell) -> None:
    """A display keeps its id, so the copy of a status line stays current."""
    output = json.loads(piece.encoded())
    if piece.stream:
        cell.write(piece.stream, output["text"])
        return
    data = {"text/plain": "\n".join(output["traceback"])} if "traceback" in output else output["data"]
    content = {"data": data, "metadata": output.get("metadata", {})}
    if piece.mark:
        content["metadata"][marks.KEY]["request"] = cell.request
        cell.outputs.recorder.keep(cell.request)
    cell.send("display_data", {**content, "transient": {"display_id": piece.display_id} if piece.display_id else {}})
