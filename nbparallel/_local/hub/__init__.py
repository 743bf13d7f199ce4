"""The hub process. `scheduler.py` and what it imports do no IO; `server.py` gives it sockets and a clock."""
