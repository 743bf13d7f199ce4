"""What we know of each library's values, in one place.

To send a value, to see that a cell has changed it, to foresee that change and to give the value a lasting
digest, one must know its type: whether it can change, where its memory is, which methods only read it.
None of the code that does those jobs names a library. It asks here.

    rules.py       `Rules`: all that can be asked about a type, with the safe answers for an unknown one
    library.py     `Library`: what a file in `libraries/` holds, and how a type finds its rules
    libraries/     a file for each library, named after its package
    settings.py    `Settings` and `Setters`: how a file declares its library's settings
    python_settings.py, logs.py    those of Python's own modules
    walker.py      `reach`: all that some values lead to
    memory.py      where an array's bytes are
    stand_ins.py, devices.py, torch_cards.py    the same for memory on a card, and which card it goes to
    objects.py     the state of an ordinary object

To add a library, add its file. `tests/values` then asks for samples, and runs the contract on them.
"""
