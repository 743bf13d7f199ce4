import os

import pytest

from nbparallel._local import journal, wire
from nbparallel._runtime import Demand, Plan, Where


def submission(plan):
    message = wire.Submit((1,), wire.shared(plan), wire.Payload(), (), 0, 0, 0, 0, 0)
    return wire.encode(message)


def test_equal_plans_arrive_as_one_object():
    first, second = (wire.decode_entry(submission(Plan("f", Demand(2)))).plan for _ in range(2))
    assert first == Plan("f", Demand(2))
    assert first is second


def test_each_plan_arrives_as_it_was_sent_however_many_there_are():
    demands = [Demand(), Demand(env=(("A", "é"),)), Demand(0.5, where=Where("group", 1))]
    plans = [Plan(f"f{number}", demand) for number in range(wire._MOST_PLANS) for demand in demands] * 2
    at_hub = [wire.decode_entry(submission(plan)).plan for plan in plans]
    runs = [wire.Run(1, 1, wire.shared(plan), wire.Payload(), (), 0, 0, 0) for plan in at_hub]
    assert [run.plan for run in wire.decode_work(wire.encode(runs))] == plans


def test_messages_cut_at_any_byte_are_read_once_and_in_order():
    frames = [b"a", b"", b"b" * 40, b"cc"]
    for most in range(1, 80):
        reading, writing = journal.create()
        reader, writer, found = journal.Reader(reading, bytes), journal.Writer(writing), []
        for frame in frames:
            writer.write(frame)
        writer.close()
        while not reader.closed:
            found += reader.read(most)
        os.close(reading)
        assert found == frames


@pytest.mark.parametrize("size", [journal._LARGEST_READ - 8, journal._LARGEST_READ - 7, journal._LARGEST_READ * 3])
def test_one_read_takes_all_that_is_in_the_pipe(size):
    reading, writing = journal.create()
    reader, writer = journal.Reader(reading, len), journal.Writer(writing)
    writer.write(bytes(size))
    assert (reader.read(), reader.closed) == ([size], False)
    writer.close()
    assert (reader.read(), reader.closed) == ([], True)
    os.close(reading)


def test_a_routine_task_stands_for_its_whole_submission():
    plan = Plan("f", Demand(0), method="f")
    short = wire.decode_entry(wire.encode(wire.Routine(wire.pattern(plan, 1, 2, 3, 4), 9, b"pickle")))
    assert short.in_full() == wire.Submit((9,), plan, wire.Payload(b"pickle"), (), 1, 2, 3, 0, 4)
