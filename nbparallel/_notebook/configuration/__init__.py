"""What the notebook's code shows of how it configures libraries. `_execution/settings` carries the settings.

paths.py         what a name or an expression stands for, as a path from a module
survey.py        the settings that a cell's code visibly changes
own_state.py     the variables that a function in the user's own module changes
registering.py   which modules are imported for what they register
follower.py      `Configuration`: what a session calls with each cell
setups.py        `Setups`: the cells of `%%remote --setup`
"""
