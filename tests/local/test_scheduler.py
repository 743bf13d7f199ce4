"""The scheduler, driven through random histories by a model of its clients and engines."""

import os
import random

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from support.properties import SEEDED
from support.world import World

WORK = ["submit", "submit_chain", "call", "submit_nested", "put", "ship_code", "create_actors", "drop", "read_stream"]
WORK += ["import_library", "submit_burst"]
PROGRESS = ["come_up", "start_task", "finish_task", "yield_item", "read_journal", "wake", "reap", "run_ahead"]
TROUBLE = ["cancel", "kill_actor", "crash", "tick", "see_jobs", "reprieve"]
# With mostly progress, queues form and results flow, which is where trouble is most interesting.
MIX = WORK + ["submit", "submit_nested"] + PROGRESS * 2 + ["start_task", "finish_task", "read_journal"] * 4 + TROUBLE

dice = st.integers(0, 2**32).map(random.Random)


class SchedulerMachine(RuleBasedStateMachine):
    world = None

    @initialize(engine_limit=st.sampled_from([None, None, 3]))
    def start(self, engine_limit):
        self.world = World(engine_limit)

    @rule(event=st.sampled_from(WORK + PROGRESS + TROUBLE), dice=dice)
    def one_event(self, event, dice):
        getattr(self.world, event)(dice)

    @rule(dice=dice)
    def several_events_in_one_turn(self, dice):
        for event in dice.choices(MIX, k=6):
            getattr(self.world, event)(dice)

    @rule(dice=dice)
    def a_run_of_turns(self, dice):
        for event in dice.choices(MIX, k=20):
            getattr(self.world, event)(dice)
            self.world.act()

    @invariant()
    def the_hub_acts_and_the_invariants_hold(self):
        self.world.act()

    def teardown(self):
        if self.world is not None:
            self.world.wind_down(random.Random(0))


TestScheduler = SchedulerMachine.TestCase
TestScheduler.settings = settings(
    SEEDED,
    max_examples=int(os.environ.get("SCHEDULER_EXAMPLES", 100)),
    stateful_step_count=40,
    suppress_health_check=list(HealthCheck),
)
