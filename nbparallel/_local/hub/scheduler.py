"""The scheduler: a state machine with no socket and no clock.

Each method is an event. After any number of events, `schedule` decides what runs next. What should
happen in the world is left in the board's `orders`, `mail` and `ended`.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Collection, Sequence

from ...exceptions import EngineCrashedError, OutOfMemoryError, TaskTimeoutError
from .. import wire
from . import deadlock, rows
from .actors import Actors
from .engines import MOST_FAILED_STARTS, Engines
from .objects import FileCounts
from .placement import Placement
from .reservations import Reservations
from .resources import Lease
from .state import DONE, STARTING, UP, Board, Death, Engine, Task
from .tasks import Tasks
from .warming import Warming

_PATTERN = operator.attrgetter("pattern")
_MOST_LOOKED_AT = 64  # tasks, in each turn
_DEADLOCK_PERIOD = 0.2  # seconds
_REPRIEVE = 300.0  # seconds for a cell that has timed out to pack its variables


class Scheduler:
    def __init__(self, resources: dict[str, float], files: FileCounts, most_processes: int, cores: int) -> None:
        """`cores` are those that the kernel may use, which can be fewer than the runtime's CPUs."""
        self.board = Board(resources, files, most_processes, cores)
        self._engines = Engines(self.board)
        self._tasks = Tasks(self.board, self._engines)
        self._placement = Placement(self.board, self._engines)
        self._actors = Actors(self.board, self._engines, self._tasks, self._placement)
        self.reservations = Reservations(self.board, self._tasks, self._actors)
        self._warming = Warming(self.board, self._engines)
        self._next_deadlock_check = 0.0

    # Events from any client

    def count_refs(self, client: int, changes: Sequence[int]) -> None:
        self.board.objects.count(client, changes)
        if self.board.objects.freed:
            self._sweep_freed()  # an actor's name must be free for the very next message

    def put(self, client: int, message: wire.Put) -> None:
        self.board.objects.put(client, message)

    def submit(self, client: int, message: wire.Submit) -> None:
        task = self._tasks.add(client, message)
        if message.actor:
            self._actors.call(client, task)
        else:
            self._tasks.await_dependencies(task)

    def submit_all(self, client: int, messages: list[wire.Routine]) -> None:
        """As `submit` for each."""
        for pattern, group in itertools.groupby(messages, _PATTERN):
            row, spec = list(group), wire.read_pattern(pattern)
            if len(row) >= rows.SHORTEST and rows.can_add(self.board, spec):
                rows.add(self.board, spec, row)
            else:
                for message in row:
                    self.submit(client, message.in_full())

    def create_actors(self, client: int, message: wire.CreateActors) -> None:
        refusal = self._actors.refusal(message.group)
        self.board.mail[client].append(wire.Reply(message.request, error=refusal))
        if not refusal:
            self._actors.create(client, message.group)

    def find_actor(self, client: int, message: wire.FindActor) -> None:
        reply = wire.Reply(message.request)
        if actor := self._actors.names.get((message.namespace, message.name)):
            self.board.objects.take(client, actor.id)
            reply.value, reply.refs = actor.plan.interface, (actor.id,)
        self.board.mail[client].append(reply)

    def named_actors(self) -> list[tuple[str, str]]:
        return list(self._actors.names)

    def retire(self, client: int, message: wire.Retire) -> None:
        if actor := self.board.actors.get(message.actor):
            self._actors.end(actor, "ended itself with exit_actor().")

    def kill_actor(self, client: int, message: wire.KillActor) -> None:
        if actor := self.board.actors.get(message.actor):
            self._actors.kill(actor, message.restart)

    def watch(self, client: int, message: wire.Watch) -> None:
        for object_id in message.ids:
            self.board.objects.watch(client, object_id)
        self.board.mail[client].append(wire.Reply(message.request))

    def next_items(self, client: int, message: wire.NextItems) -> None:
        self.board.objects.read_items(client, message)

    def cancel(self, client: int, message: wire.Cancel) -> None:
        entry = self.board.objects.entries.get(message.id)
        if task := (entry and entry.producer) or self.board.tasks.get(message.id):
            self._tasks.cancel([task], message.mode, message.recursive)

    def cancel_origin(self, client: int, message: wire.CancelOrigin) -> None:
        tasks = [task for task in self.board.tasks.values() if task.spec.origin == message.origin]
        self._tasks.cancel(tasks, "escalate", recursive=False)

    def warm(self, client: int, message: wire.Warm) -> None:
        self._warming.add(message)

    # Events from an engine. It may speak of a task that has ended meanwhile.

    def engine_up(self, engine_id: int) -> None:
        if engine := self.board.engines.get(engine_id):
            self._engines.came_up(engine)

    def done(self, engine_id: int, message: wire.Done) -> None:
        engine = self.board.engines[engine_id]
        task = engine.queue.get(message.task)
        if task is None:
            return
        plan, ran = task.spec.plan, (message.start, message.end)
        self._placement.observe(plan.name, message.end - message.start)
        if task.actor is not None and task is task.actor.creation:
            self._actors.constructor_ended(task.actor, message.outcomes[0], ran)
        elif task.doom is not None:
            self._tasks.finish(task, [task.doom.error], ran)
        elif message.retry and not 0 <= plan.max_retries <= task.attempts:
            task.attempts += 1
            self._tasks.requeue(engine, [task])
        else:
            self._tasks.finish(task, message.outcomes, ran)
        if plan.max_calls:
            engine.calls[plan.name] = engine.calls.get(plan.name, 0) + 1
            if engine.calls[plan.name] >= plan.max_calls:
                self._engines.stop(engine)

    def all_done(self, engine_id: int, messages: list[wire.Done]) -> None:
        """As `done` for each, but a row counts once towards its function's pace, with its mean."""
        engine = self.board.engines[engine_id]
        first = engine.head
        count = rows.finish(self.board, engine, messages) if len(messages) >= rows.SHORTEST else 0
        if first and count:
            seconds = sum([message.end - message.start for message in messages[:count]])
            self._placement.observe(first.spec.plan.name, seconds / count)
        for message in messages[count:]:
            self.done(engine_id, message)

    def declined(self, engine_id: int, message: wire.Declined) -> None:
        engine = self.board.engines[engine_id]
        if task := engine.queue.get(message.task):
            self._tasks.requeue(engine, [task])

    def reprieve(self, task_id: int) -> str:
        """If it has been interrupted for its timeout, let it end by itself. Returns what it must then fail with."""
        task = self.board.tasks.get(task_id)
        if task is None or task.doom is None or task.settled or task.extra_time:
            return ""
        if task.doom.error.error != TaskTimeoutError.__name__:
            return ""
        text, task.doom, task.extra_time = task.doom.error.summary, None, _REPRIEVE
        return text

    def warmed(self, engine_id: int, message: wire.Warmed) -> None:
        self._warming.finished(self.board.engines[engine_id])

    def yielded(self, engine_id: int, message: wire.Yielded) -> None:
        if task := self.board.engines[engine_id].queue.get(message.task):
            self.board.objects.add_item(message)
            if message.ends_part:
                self._tasks.disown_children(task)

    def blocked(self, engine_id: int, message: wire.Blocked) -> None:
        engine = self.board.engines[engine_id]
        if engine.queue:
            engine.waits[message.token] = message
            self._engines.update_lending(engine)
            if engine.actor is None and len(engine.queue) > 1:
                self._engines.recall(engine)

    def unblocked(self, engine_id: int, message: wire.Unblocked) -> None:
        engine = self.board.engines[engine_id]
        engine.waits.pop(message.token, None)
        self._engines.update_lending(engine)

    # Events about an engine. Everything in its journal must have been passed on before.

    def recalled(self, engine_id: int, tickets: Collection[int]) -> None:
        engine = self.board.engines[engine_id]
        self._tasks.requeue(engine, [task for task in engine.queue.values() if task.ticket in tickets])
        engine.recalling = False
        if (head := engine.head) is not None:
            self._tasks.enforce(engine, head)
        if engine.actor is not None:
            self.board.stirred[engine.actor.id] = engine.actor

    def engine_died(self, engine_id: int, tickets: Collection[int], death: Death) -> None:
        """`tickets` are those that it never claimed."""
        engine = self.board.engines[engine_id]
        unsent = {order.task for _, order in self.board.orders if isinstance(order, wire.Run)}
        unsent.update(*[order.tasks for _, order in self.board.orders if isinstance(order, wire.Row)])
        sent = [task for task in engine.queue.values() if (task.started or task.ticket) and task.id not in unsent]
        running = [task for task in sent if task.ticket not in tickets]
        unborn = engine.state is STARTING
        self._engines.failed_starts += unborn
        free = unborn and self._engines.failed_starts < MOST_FAILED_STARTS
        self._engines.stop(engine, force=True)
        last_words = f"\nIts last output:\n{death.last_output}" if death.last_output else ""
        if engine.actor is not None:
            why = f"died: its engine {death.how}.{last_words}"
            self._actors.engine_died(engine.actor, engine, running, why, free)
        else:
            for task in list(engine.queue.values()) if unborn and not free else running:
                self._crashed(task, death, last_words, hopeless=unborn)
            self._tasks.requeue(engine, list(engine.queue.values()))
        self._warming.engine_died(engine)
        self._engines.remove(engine)
        self.board.objects.drop_client(engine_id)

    def _crashed(self, task: Task, death: Death, last_words: str, hopeless: bool) -> None:
        plan = task.spec.plan
        task.attempts += 1
        if task.doom is None and (hopeless or 0 <= plan.max_retries < task.attempts):
            tries = f", on each of {task.attempts} tries" if task.attempts > 1 else ""
            text = f"The engine {'started for' if hopeless else 'running'} {plan.name} {death.how}{tries}."
            kind = OutOfMemoryError if death.out_of_memory else EngineCrashedError
            self._tasks.finish(task, [wire.failure(kind, text + last_words)])

    # Time, and decisions

    def jobs_seen(self, jobs: dict[str, tuple[Lease, int]]) -> None:
        """The detached jobs that are running, each with the task that holds its resources for it, or 0."""
        board = self.board
        board.jobs = jobs
        for job in board.job_leases.keys() - jobs.keys():
            board.ledger.release(board.job_leases.pop(job))

    def _book_jobs(self) -> None:
        """A job is running whether or not its resources are free. It takes each card as soon as that is."""
        board = self.board
        for job, (wanted, task) in board.jobs.items():
            if task not in board.tasks and board.job_leases.get(job) != wanted:
                if job in board.job_leases:
                    board.ledger.release(board.job_leases[job])
                board.job_leases[job] = board.ledger.seize(wanted)

    def tick(self) -> None:
        """To be called every so often, after `board.now` has moved."""
        board = self.board
        for engine in list(board.engines.values()):
            if engine.queue and engine.state is UP:
                self._check_deadlines(engine)
        self.reservations.sweep()
        self._placement.recall_stalled()
        self._engines.keep_warm()
        self._warming.advance()
        if board.now >= self._next_deadlock_check:
            self._next_deadlock_check = board.now + _DEADLOCK_PERIOD
            for task, error in deadlock.find_victims(board):
                self._tasks.end(task, error)

    def watches_clock(self) -> bool:
        """Whether some task may need `tick` to be prompt: it has a deadline, or may be stuck behind another."""
        if len(self.board.tasks) > _MOST_LOOKED_AT:
            return True
        for task in self.board.tasks.values():
            if task.doom or task.spec.plan.timeout or (task.engine is not None and len(task.engine.queue) > 1):
                return True
        return False

    def _check_deadlines(self, engine: Engine) -> None:
        for task in [task for task in engine.queue.values() if task.started]:
            plan = task.spec.plan
            if task.state is DONE:
                continue
            if task.doom is not None:
                self._tasks.enforce(engine, task)
            elif plan.timeout and self.board.now - task.started > plan.timeout + task.extra_time:
                text = f"{plan.name} ran for longer than its timeout of {plan.timeout:g} s, and was stopped."
                children = list(task.children or ())
                self._tasks.end(task, wire.failure(TaskTimeoutError, text), "escalate")
                self._tasks.cancel(children, "escalate", recursive=True)

    def _sweep_freed(self) -> None:
        board = self.board
        while board.objects.freed:
            object_id = board.objects.freed.pop()
            if actor := board.actors.pop(object_id, None):
                self._actors.end(actor, "ended with its last handle.")
            for engine in board.engines.values():
                if object_id in engine.known:
                    engine.known.remove(object_id)
                    board.orders.append((engine.id, wire.Forget(object_id)))

    def schedule(self) -> None:
        board = self.board
        if board.jobs:
            self._book_jobs()
        if self.reservations.pending:
            self._sweep_freed()
            self.reservations.place()
        while board.objects.freed or board.stirred or board.groups:
            self._sweep_freed()
            self._actors.run()
            if not (board.objects.freed or board.stirred):
                break
        if board.ready or board.busy:
            self._placement.run()

    def slack(self) -> float:
        """Seconds for which every engine can do without the hub. One with a long task has no say."""
        heads = ((engine, engine.head) for engine in self.board.engines.values() if not engine.closed)
        return min((engine.load - head.cost for engine, head in heads if head), default=0)

    def check_invariants(self) -> None:
        from .invariants import check

        check(self.board)
