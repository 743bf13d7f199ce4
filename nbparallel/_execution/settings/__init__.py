"""Libraries' settings, from the kernel to its engines and back. `_values/settings.py` has the terms.

The rules:

- Work starts from the settings that its submitter had at submission.
- What a task or a cell sets on an engine is undone before the next. An actor keeps what it sets, and gets
  only what its creator has changed since.
- What a cell sets can be collected as `changes`, and set elsewhere.
- No process imports a library to configure it. Its settings wait until something else imports it.

    keeper.py       `Keeper`: this process's settings, as it sends, takes on and undoes them
    track.py        what the keeper knows of one group
    parcels.py      one item's value, on its way
    catalogue.py    which groups this process has, as its imports grow
    attributes.py   the group of what the notebook's code assigns inside modules
    registrars.py   the group of modules that are imported for what they register
    process.py      the groups of the folder, the path, the environment and the warning filters
    bursts.py       when a check may be left out
    changes.py      the way back from a cell
    setups.py       code that every engine runs once
"""
