"""A model of all that surrounds the scheduler: clients with refs, and engines with pipes and journals.

Each public method is something that can happen next. It takes a `random.Random` for its details, and does
nothing where it does not apply. The model asserts what users rely on as it goes.
"""

import itertools
from collections import Counter, deque

from nbparallel._local import wire
from nbparallel._local.hub.resources import Lease
from nbparallel._local.hub.scheduler import Scheduler
from nbparallel._local.hub.state import Death, Interrupt, Kill, Recall
from nbparallel._runtime import STREAM, ActorPlan, Demand, Plan

DEMANDS = [
    *[Demand()] * 8,
    *(Demand(0), Demand(0.5), Demand(2), Demand(1, 1), Demand(0, 2), Demand(0.5, 0.5)),
    *(Demand(1, custom=(("licence", 1),)), Demand(1, env=(("A", "1"),))),
]
SPARE = [Demand(spare_threads=True)] * 3 + [Demand(1, 1, spare_threads=True)]  # only tasks ask for these
RESOURCES = {"CPU": 2.0, "GPU": 2.0, "licence": 1.0}


class FileCounts:
    def __init__(self):
        self.users = Counter()

    def retain(self, paths, written):
        self.users.update(paths)

    def release(self, paths):
        self.users.subtract(paths)
        assert all(self.users[path] >= 0 for path in paths)


class Engine:
    def __init__(self, setup):
        self.id, self.actor = setup.id, setup.actor
        self.sequential = setup.actor is None or setup.actor.sequential
        self.up = self.killed = self.exited = False
        self.inbox, self.tickets, self.journal = deque(), deque(), deque()
        self.claimed = 0
        self.running, self.yields, self.recent, self.waits = {}, Counter(), {}, {}
        self.code, self.interrupted = set(), set()
        self.refs = []
        self.last_call = {}
        self.used = False
        self.threads = 0  # until it is told of spare ones

    @property
    def alive(self):
        return self.up and not self.killed and not self.exited


class World:
    def __init__(self, engine_limit=None):
        self.files = FileCounts()
        self.scheduler = Scheduler(dict(RESOURCES), self.files, most_processes=1 << 30, cores=8)
        self.board = self.scheduler.board
        self.board.now = 1.0
        self.board.engine_limit = engine_limit or self.board.engine_limit
        self.ids = itertools.count(1)
        self.engines, self.specs, self.outcomes = {}, {}, {}
        self.refs, self.handles, self.code = [], [], []  # the kernel's
        self.runs, self.succeeded, self.ended, self.received = Counter(), set(), Counter(), {}
        self.readers = {}
        self.exposed = set()  # tasks that a dead engine was running, or that the hub cannot tell from those

    # The hub's loop

    def act(self):
        board = self.board
        self.scheduler.schedule()
        while board.orders:
            orders, board.orders = board.orders, []
            for engine_id, order in orders:
                self._obey(engine_id, order)
            self.scheduler.schedule()
        self.scheduler.check_invariants()
        self.ended.update(event.task for event in board.ended if event.task not in self.board.actors)
        for event in board.ended:
            if event.engine and event.error.startswith("The engine running"):
                assert event.task in self.exposed, "a crash failed a task that was only queued"
        board.ended.clear()
        for letter in board.mail.pop(wire.KERNEL, ()):
            self._read(letter)
        board.mail.clear()

    def _obey(self, engine_id, order):
        engine = self.engines.get(engine_id)
        if isinstance(order, wire.EngineSetup):
            self.engines[engine_id] = Engine(order)
        elif engine is None:
            return
        elif isinstance(order, Recall):
            tickets, engine.tickets = set(engine.tickets), deque()
            self._read_journal(engine)
            self.scheduler.recalled(engine_id, tickets)
        elif isinstance(order, Interrupt):
            engine.interrupted.add(order.task)
        elif isinstance(order, Kill):
            engine.killed = True
        else:
            assert engine.up
            (message,) = wire.decode_work(wire.encode([order]))
            messages = message.runs() if isinstance(message, wire.Row) else [message]
            engine.inbox += messages
            engine.tickets += [run.ticket for run in messages if isinstance(run, wire.Run) and run.ticket]

    def _read(self, letter):
        if isinstance(letter, wire.Resolved):
            assert self.outcomes.setdefault(letter.id, letter.outcome) == letter.outcome, "an outcome changed"
            if letter.id in self.specs and not letter.outcome.error:
                assert letter.outcome.summary == str(letter.id), "a ref got another's value"
                assert not any(self.outcomes[i].error for i in self.specs[letter.id].dependencies if i in self.outcomes)
            if letter.id in self.specs and letter.outcome.error == "TaskError":
                assert int(letter.outcome.summary) in self._sources(letter.id), "a failure crossed an order-only edge"
        elif (stream := self.readers.pop(letter.request, None)) is not None:
            self.refs += letter.refs
            self.received[stream] += len(letter.refs)

    def _sources(self, object_id):
        """The object's task, and all whose values that needs."""
        found, unvisited = set(), [object_id]
        while unvisited:
            spec = self.specs.get(unvisited.pop())
            if spec is not None and spec.ids[0] not in found:
                found.add(spec.ids[0])
                unvisited += spec.dependencies
        return found

    def _read_journal(self, engine):
        entries, engine.journal = engine.journal, deque()
        for handler, row in itertools.groupby(entries, lambda entry: entry[0]):
            messages = [message for _, message in row]
            if handler == self.scheduler.done:
                self.scheduler.all_done(engine.id, messages)
                continue
            for message in messages:
                handler(engine.id, message)

    def tick(self, dice):
        self.board.now += dice.choice([0.01, 0.06, 0.3, 1.5, 5])
        self.scheduler.tick()

    def see_jobs(self, dice):
        """A detached job takes no notice of what is free."""
        leases = [Lease(Demand(1), ()), Lease(Demand(2, 1), (0,)), Lease(Demand(0, 2), (0, 1))]
        holders = [0, *self.board.tasks]
        jobs = {str(n): (lease, dice.choice(holders)) for n, lease in enumerate(leases) if dice.random() < 0.3}
        self.scheduler.jobs_seen(jobs)

    def reprieve(self, dice):
        for engine in self.engines.values():
            for task in engine.running:
                self.scheduler.reprieve(task)

    # The kernel

    def _value(self, object_id, dice, refs):
        inside = tuple(dice.sample(refs, 1)) if refs and dice.random() < 0.2 else ()
        return wire.Payload(b"", str(object_id), (), (f"file {next(self.ids)}",), inside)

    def put(self, dice):
        object_id = next(self.ids)
        self.scheduler.put(0, wire.Put(object_id, self._value(object_id, dice, self.refs), 1, False))
        self.refs.append(object_id)

    def _spec(self, dice, plan, refs, parent=0, actor=0):
        ids = [next(self.ids) for _ in range(max(1, plan.returns))]
        dependencies = [dice.choice(refs[-dice.choice([1, 5]) :]) for _ in range(dice.choice([0, 0, 1, 1, 2])) if refs]
        code = dice.choice(self.code) if self.code and not parent else 0
        arguments = self._value(0, dice, refs)
        spec = wire.Submit(ids, plan, arguments, dependencies, code, 0, dice.choice([1, 2]), parent, actor)
        if refs and dice.random() < 0.25:
            spec.after = tuple(dice.choices(refs[-dice.choice([1, 5]) :], k=dice.choice([1, 2])))
        self.specs.update(dict.fromkeys(ids, spec))
        return spec

    def _plan(self, dice, method=""):
        unusual = dice.random() < 0.2
        return Plan(
            dice.choice("fffg"),
            Demand(0) if method else dice.choice(DEMANDS + SPARE),
            dice.choice([1] * 6 + [0, 2, STREAM]),
            max_retries=dice.choice([0, 1, 2]),
            max_calls=dice.choice([0, 1, 2]) if unusual and not method else 0,
            timeout=dice.choice([0, 1]) if unusual else 0,
            method=method,
        )

    def ship_code(self, dice):
        self.code.append(next(self.ids))
        self.scheduler.put(0, wire.Put(self.code[-1], self._value(0, dice, []), 1, True))

    def import_library(self, dice):
        if not self.code:
            self.ship_code(dice)
        self.scheduler.warm(0, wire.Warm([f"{dice.choice('abc')}.part{next(self.ids)}"], dice.choice(self.code)))

    def submit(self, dice):
        for _ in range(dice.choice([1, 1, 5])):
            spec = self._spec(dice, self._plan(dice), self.refs)
            self.scheduler.submit(0, spec)
            self.refs += spec.ids

    def submit_burst(self, dice):
        """Alike enough to be taken as a row, but for the odd one."""
        actor = dice.choice(self.handles) if self.handles and dice.random() < 0.3 else 0
        plan = Plan("f", Demand(0), method="method") if actor else Plan("f", Demand(), max_retries=1)
        usual, odd = (wire.pattern(plan, dice.choice([0, *self.code]), 0, origin, actor) for origin in (1, 2))
        patterns = dice.choices([usual, odd], [97, 3], k=dice.choice([10, 30]))
        row = [wire.Routine(pattern, next(self.ids), b"") for pattern in patterns]
        self.specs.update({message.id: message.in_full() for message in row})
        self.scheduler.submit_all(0, row)
        self.refs += [message.id for message in row]

    def submit_chain(self, dice):
        """Each link can queue behind the one before, on one engine."""
        for link in range(4):
            spec = self._spec(dice, Plan("f", Demand(), max_retries=1), [])
            spec.dependencies = self.refs[-1:] if link else []
            if link and dice.random() < 0.2:
                spec.dependencies, spec.after = dice.choice([[], self.refs[-1:]]), (dice.choice(self.refs[-link:]),)
            self.scheduler.submit(0, spec)
            self.refs += spec.ids

    def create_actors(self, dice):
        group = []
        for _ in range(dice.choice([1, 1, 2])):
            demand = dice.choice(DEMANDS) if dice.random() < 0.3 else Demand(0)
            name = dice.choice(["", "", "named"])
            plan = ActorPlan(name, dice.choice([0, 1, 2]), dice.choice([1, 1, 2]), detached=dice.random() < 0.1)
            group.append((self._spec(dice, Plan("Class", demand), self.refs), plan))
        self.scheduler.create_actors(0, wire.CreateActors(0, group))
        self.handles += [spec.ids[0] for spec, _ in group if spec.ids[0] in self.board.actors]

    def call(self, dice):
        for _ in range(dice.choice([1, 3]) if self.handles else 0):
            spec = self._spec(dice, self._plan(dice, "method"), self.refs, actor=dice.choice(self.handles))
            self.scheduler.submit(0, spec)
            self.refs += spec.ids

    def kill_actor(self, dice):
        if self.handles:
            self.scheduler.kill_actor(0, wire.KillActor(dice.choice(self.handles), dice.random() < 0.6))

    def drop(self, dice):
        if held := dice.choice([self.refs, self.refs, self.handles, self.code]):
            self.scheduler.count_refs(0, [-held.pop(dice.randrange(len(held)))])

    def cancel(self, dice):
        mode = dice.choice(["interrupt", "escalate", "force"])
        if dice.random() < 0.1:
            self.scheduler.cancel_origin(0, wire.CancelOrigin(2))
        elif tasks := [*self.refs[-3:], *(task for engine in self.engines.values() for task in engine.running)]:
            self.scheduler.cancel(0, wire.Cancel(dice.choice(tasks), mode, dice.random() < 0.7))

    def read_stream(self, dice):
        streams = [i for i in self.refs if i in self.specs and self.specs[i].plan.returns == STREAM]
        if streams and (stream := dice.choice(streams)) not in self.readers.values():
            request = next(self.ids)
            self.readers[request] = stream
            self.scheduler.next_items(0, wire.NextItems(request, stream, self.received.setdefault(stream, 0)))

    # The engines

    def _some(self, dice, test):
        engines = [engine for engine in self.engines.values() if test(engine)]
        return [dice.choice(engines)] if engines else []

    def come_up(self, dice):
        for engine in self._some(dice, lambda e: not e.up):
            self._come_up(engine)

    def _come_up(self, engine):
        if not engine.up:
            engine.up = True
            self.scheduler.engine_up(engine.id)

    def start_task(self, dice):
        for engine in self._some(dice, lambda e: e.alive and e.inbox):
            self._advance(engine)

    def _advance(self, engine):
        while engine.alive and engine.inbox and not (engine.sequential and engine.running):
            message = engine.inbox.popleft()
            if isinstance(message, wire.Code):
                engine.code.add(message.id)
            elif isinstance(message, wire.Forget):
                engine.code.remove(message.id)
            elif isinstance(message, wire.Warm):
                assert engine.threads and message.surroundings in engine.code
                engine.journal.append((self.scheduler.warmed, wire.Warmed()))
            elif isinstance(message, wire.Threads):
                assert engine.threads or not engine.used, "a plain task may have fixed the size of a pool"
                assert 1 <= message.count <= message.most == RESOURCES["CPU"]
                engine.threads = message.count
            elif isinstance(message, wire.Exit):
                engine.exited = True
            elif self._claim(engine, message.ticket):
                self._begin(engine, message)

    def _claim(self, engine, ticket):
        if ticket and not engine.claimed and engine.tickets:
            engine.claimed = engine.tickets.popleft()
        mine = engine.claimed == ticket
        engine.claimed *= not mine
        return mine

    def _begin(self, engine, run):
        if any(isinstance(i, int) and i not in engine.recent for i in run.inputs):
            engine.journal.append((self.scheduler.declined, wire.Declined(run.task)))
            return
        spec = self.specs[run.task]
        inputs = [engine.recent[i] if isinstance(i, int) else i for i in run.inputs]
        assert [value.summary for value in inputs] == list(map(str, spec.dependencies)), "a wrong input"
        assert all(self._has_ended(i) for i in spec.after), "a task ran before one that it comes after"
        assert bool(engine.threads) == run.plan.demand.spare_threads
        engine.used = True
        assert not run.code or run.code in engine.code
        assert engine.sequential or len(engine.running) < engine.actor.max_concurrency
        if engine.actor is None or run.plan.method:
            self.runs[run.task] += 1
            assert self.runs[run.task] <= run.plan.max_retries + 1, "too many tries"
            assert run.task not in self.succeeded, "a finished task ran again"
        if run.plan.method and engine.sequential and self.runs[run.task] == 1:
            assert engine.last_call.get(spec.parent, 0) < run.task, "calls out of order"
            engine.last_call[spec.parent] = run.task
        engine.running[run.task] = run

    def _has_ended(self, object_id):
        entry = self.board.objects.entries.get(object_id)
        return entry is None or entry.outcome is not None

    def _running(self, dice, free=True):
        for engine in self._some(dice, lambda e: e.alive and e.running and not (free and e.waits)):
            yield engine, engine.running[dice.choice(list(engine.running))]

    def finish_task(self, dice):
        for engine, run in self._running(dice):
            self._finish(engine, run, dice, failed=dice.random() < 0.12)
            if dice.random() < 0.7:
                self._advance(engine)

    def run_ahead(self, dice):
        """An engine works through its queue before the hub has heard of the first."""
        for engine in self._some(dice, lambda e: e.alive and e.inbox and not e.waits):
            self._advance(engine)
            for _ in range(dice.choice([10, 40])):
                for run in list(engine.running.values()):
                    self._finish(engine, run, dice, failed=dice.random() < 0.02, is_small=dice.random() < 0.95)
                self._advance(engine)

    def _finish(self, engine, run, dice, failed, is_small=False):
        del engine.running[run.task]
        engine.yields.pop(run.task, None)
        ids = self.specs[run.task].ids
        outcomes = [wire.Payload(summary=str(i)) if is_small else self._value(i, dice, engine.refs) for i in ids]
        if failed:
            outcomes = [wire.Payload(summary=str(run.task), error="TaskError")]
        else:
            engine.recent[run.task] = outcomes[0]
            self.succeeded.add(run.task)
        retry = failed and dice.random() < 0.5
        done = wire.Done(run.task, outcomes, 0, dice.choice([0.001] * 9 + [0.02]), retry)
        engine.journal.append((self.scheduler.done, done))
        if engine.refs and not engine.running:
            engine.journal.append((self.scheduler.count_refs, [-i for i in engine.refs]))
            engine.refs = []

    def yield_item(self, dice):
        for engine, run in self._running(dice):
            if run.plan.returns == STREAM:
                item = next(self.ids)
                message = wire.Yielded(run.task, engine.yields[run.task], item, self._value(item, dice, []))
                engine.yields[run.task] += 1
                engine.journal.append((self.scheduler.yielded, message))

    def submit_nested(self, dice):
        for engine, run in self._running(dice):
            actor = dice.choice(self.handles) if self.handles and dice.random() < 0.3 else 0
            spec = self._spec(dice, self._plan(dice, "method" * bool(actor)), engine.refs, run.task, actor)
            if actor:  # so that the handle cannot be dropped first
                self._read_journal(engine)
                self.scheduler.submit(engine.id, spec)
            else:
                engine.journal.append((self.scheduler.submit, spec))
            engine.refs += spec.ids
            if dice.random() < 0.6:
                token = next(self.ids)
                engine.waits[token] = spec.ids[0]
                strict = engine.sequential or not run.plan.method
                engine.journal.append((self.scheduler.blocked, wire.Blocked(token, spec.ids[:1], 1, strict)))

    def wake(self, dice):
        for engine in self.engines.values():
            for token, awaited in list(engine.waits.items()):
                entry = self.board.objects.entries.get(awaited)
                if engine.alive and ((entry and entry.outcome) or engine.interrupted & engine.running.keys()):
                    del engine.waits[token]
                    engine.journal.append((self.scheduler.unblocked, wire.Unblocked(token)))

    def read_journal(self, dice):
        for engine in self._some(dice, lambda e: e.journal):
            self._read_journal(engine)

    def reap(self, dice):
        for engine in self._some(dice, lambda e: e.killed or e.exited):
            self._bury(engine)

    def crash(self, dice):
        for engine in self._some(dice, lambda e: True):
            self._bury(engine)

    def _bury(self, engine):
        self._read_journal(engine)
        del self.engines[engine.id]
        self.exposed.update(run.task for run in engine.inbox if isinstance(run, wire.Run) and not run.ticket)
        self.exposed.update(r.task for r in engine.inbox if isinstance(r, wire.Run) and r.ticket == engine.claimed)
        self.exposed.update(engine.running)
        self.scheduler.engine_died(engine.id, set(engine.tickets), Death("was killed"))

    # The end

    def _drain(self, dice):
        """Let all run, until a long time passes with nothing to do."""
        quiet = 0
        for _ in range(5000):
            self.act()
            self.wake(dice)
            quiet += 1
            for engine in list(self.engines.values()):
                if not engine.up or engine.journal or engine.killed or engine.exited:
                    quiet = 0
                self._come_up(engine)
                self._advance(engine)
                waiting = {self.specs[awaited].parent for awaited in engine.waits.values()}
                for run in [run for run in engine.running.values() if engine.alive and run.task not in waiting]:
                    self._finish(engine, run, dice, failed=False)
                    quiet = 0
                self._read_journal(engine)
                if engine.killed or engine.exited:
                    self._bury(engine)
            if quiet > 3:
                return
            if quiet:
                self.board.now += 1.1
                self.scheduler.tick()
        raise AssertionError("the scheduler never comes to rest")

    def wind_down(self, dice):
        """Everything resolves, but for what waits on an actor's resources, and then the table empties."""
        board = self.board
        self.scheduler.jobs_seen({})
        self._drain(dice)
        if not any(actor.engine and actor.creation.spec.plan.demand.amounts() for actor in board.actors.values()):
            assert not board.tasks, "a task hangs"
        for actor in list(board.actors):
            self.scheduler.kill_actor(0, wire.KillActor(actor, False))
        self._drain(dice)
        assert not board.tasks, "a task hangs"
        assert all(i in self.outcomes for i in self.refs if i in self.specs), "the kernel was never told"
        assert not self.readers, "a generator's reader hangs"
        assert all(count == 1 for task, count in self.ended.items() if self.specs[task].plan.name != "Class")
        self.scheduler.count_refs(0, [-i for i in self.refs + self.handles + self.code])
        self._drain(dice)
        assert not (board.objects.entries or board.actors or board.groups or board.ready or board.busy)
        assert not +self.files.users
        assert board.ledger.available() == RESOURCES
