"""`%%parallel`: a loop's body is sliced into *work*, which engines do, and a *tail*, which keeps the loop's order.

The cell itself runs as a remote cell, and is then the loop's *leader*. It reads the source and sends batches of
items to *workers*. A worker runs the work, and notes in a *log* what the tail needs. The leader replays the logs.

    finding.py    in the kernel: which loops of a cell are run this way
    handles.py    files that it opens under one name
    names.py      what a piece of syntax reads, binds and calls
    sight.py      what the values of the loop's names add to that
    slicing.py    which statements are tail
    choosing.py   which slice runs, or why the loop is refused
    own_parts.py  reads of a table in which each item stores its own part
    counting.py   counters whose values follow from the item's number
    modules.py    whether it builds on a module's variable
    setters.py    whether its tail makes a setting, or depends on one
    reused.py     outer objects that each item overwrites
    programs.py   the code of the work, and of the tail
    messages.py   what a leader and a worker tell each other
    sources.py    what a source must be to be read ahead
    parts.py      objects that items reach by index
    feeding.py    reading the source, and setting the changes to its items
    fresh.py      rows and groups, which nothing else holds
    cells.py      objects in the cells of a row or a group
    turns.py      whether an item has changed since it was sent
    views.py      a source that looks into an array or a frame which the loop writes
    own_rows.py   whether it writes there only in each item's own row
    sharing.py    the values that all items read
    evaluating.py what `eval` and `exec` may read
    worker.py     running a batch
    replaying.py  running the tail on a batch's log
    draws.py      an item's random stream, in the tail
    figures.py    the figures that items open
    files.py      whether items have met in a file
    aftermath.py  what items do to settings and random generators, and what is said at the end
    leader.py     one loop, from its first item to its last
    seats.py      where a leader's output goes

Slicing goes by syntax and foresight, so it can be wrong. What it assumes of variables, files and figures is
checked while the loop runs, and a check that fails is a refusal.
"""
