"""`%%remote --cache` and `--detach`.

All of it happens on the engine, once the cell's inputs are loaded. So a chain of cached cells needs no kernel, and
a hit only takes the place of the cell's code: its changes are then found and sent like any others.

An *entry* is one run of a cell. Its *key* is a digest of what is known before the run: the cell's syntax tree and
its inputs. Its *conditions* are what the run turned out to rest on, such as files, modules and settings. One key may
have several entries, and a hit is one whose conditions hold. In doubt, it is a miss.

    policy.py       in the kernel: where the cache is, and what it tells the engine about a cell
    inventory.py    inputs by value, equal in any kernel, and a number for each object among them
    conditions.py   modules, libraries, settings, the environment and the seeds
    files.py        the files that a run read and wrote
    signatures.py   what an entry keeps of them
    recording.py    its output
    replay.py       an outcome without a kernel's tokens, and setting it on other inputs
    folder.py       entries on disk: their format, signature and size limit
    cached.py       a cached cell's course
    detached.py     a detached cell's course: it starts or joins a job, and follows that
    starting.py     starting a job
    job.py          the job's own process
"""
