"""A sweep of many quick points travels in batches, and each point is still as a task of its own."""

import pytest


def count_tasks(book):
    return book.value("sum(sum(states.values()) for states in nbp.status()['task_counts'].values())")


@pytest.mark.colab
def test_points_share_tasks_but_nothing_else(book):
    book.run("small, large, rows = np.zeros(3), np.zeros(100_000), []\nclass Seen: count = 0")
    before = count_tasks(book)
    book.run(
        "%%remote --wait for k in range(600)\nsmall += 1; large[0] += 1; rows.append(k); Seen.count += 1\n"
        "found = k, int(small[0]), int(large[0]), len(rows), Seen.count, 'POINT' in os.environ, 'last' in dir()\n"
        "os.environ['POINT'] = last = 'x'"
    )
    assert book.value("found") == [(k, 1, 1, 1, 1, False, False) for k in range(600)]
    assert count_tasks(book) - before < 300


def test_points_have_the_settings_of_their_submission_and_their_own_streams(book):
    cell = "%%remote --wait --seed 1 {} for k in range(150)\nshown = str(np.array([np.random.rand()]))"
    book.run("np.set_printoptions(precision=2)")
    book.run(cell.format("--timeout 1m"))
    alone = book.value("shown")
    book.run(cell.format(""))
    book.run("np.set_printoptions(precision=8)")
    assert book.value("shown") == alone and len(set(alone)) > 50 and max(map(len, alone)) == 6


def test_a_chain_runs_through_long_sweeps_while_the_kernel_is_busy(book):
    book.hold("%%remote\nscale = [10]")
    book.hold("%%remote for k in range(200)\ny = [k * scale[0]]")
    book.hold("%%remote\nkept = {'all': y, 'one': y[7]}")
    book.hold("%%remote for k in range(200)\nz = kept['all'][k][0] + kept['one'][0]")
    book.hold("%%remote\ntotal = sum(z)")
    book.finish("total")
    assert book.value("total, kept['all'] is y, kept['one'] is y[7]") == (10 * 19_900 + 200 * 70, True, True)


def test_a_crash_fails_one_point_and_runs_none_twice(book):
    book.run(
        "%%remote --wait --into runs for k in range(400)\n"
        "with open('ran', 'a') as file: file.write(f'{k}\\n')\nif k == 250: os._exit(3)\nq = 1 / (k - 300)",
        fails=True,
    )
    failed = book.value("{point.k: point.error.split(':')[0] for point in runs if point.status != 'done'}")
    assert failed == {250: "EngineCrashedError", 300: "ZeroDivisionError"}
    assert book.value("sorted(map(int, open('ran')))") == list(range(400))


def test_a_failure_names_its_point_skips_what_needs_it_and_keeps_the_points_before(book):
    # Only one point waits for ever. More could take every CPU before 150 has begun, if its batch hands it back.
    cell = book.run(
        "%%remote for k in range(5000)\nif k == 150: gate.wait('a')\nq = 1 / (k - 150)\nif k == 4999: gate.wait('last')"
    )
    later = book.run("%%remote\ntotal = sum(q)")
    book.reached("a")
    book.reached("last")
    book.open("a")
    book.shows(cell, "k=150 failed")
    book.shows(later, "not run", "ZeroDivisionError")
    book.run("%nbparallel wait", fails=True)
    book.run("%nbparallel recover")
    assert book.value("len(q), q[0], q[150], q[-1]") == (5000, 1 / -150, None, None)


def test_a_slow_point_holds_up_no_other_and_can_be_peeked_at_and_stopped(book):
    cell = book.run("%%remote for k in range(300)\ny = 2 * k\nif k == 150: gate.wait('never')")
    book.shows(cell, "299/300")
    assert book.value("nbp.peek('y')") == {"k=150": 300}
    book.run("%nbparallel stop")
    book.shows(cell, "299 of 300 points finished")
    assert book.value("y") == [None if k == 150 else 2 * k for k in range(300)]


def test_a_cancel_ends_the_batches_and_keeps_the_finished_rows(book):
    cell = book.run("%%remote --into runs for k in range(300)\ny = 2 * k\nif k == 150: gate.wait('never')")
    book.shows(cell, "299/300")
    book.run("%nbparallel cancel")
    assert book.value("runs.df.status.value_counts().to_dict()") == {"done": 299, "cancelled": 1}
    assert book.until(lambda: book.value("nbp.available_resources() == nbp.cluster_resources()"))


def test_a_failure_cancels_no_task_of_a_finished_point(book):
    book.run("slow = nbp.remote(num_cpus=0)(lambda k: gate.wait('child') or k)")
    cell = book.run(
        "%%remote for k in range(200)\nif k == 150: gate.wait('never')\nif k == 199: gate.wait('a'); 1 / 0\n"
        "ref, own = slow.remote(k) if k == 149 else None, nbp.get_runtime_context().get_task_id()"
    )
    book.shows(cell, "198/200")
    book.open("a")
    book.run("%nbparallel wait", fails=True)
    book.run("%nbparallel recover")
    book.open("child")
    assert book.value("nbp.get(ref[149]), len(set(own) - {None})") == (149, 198)


def test_each_error_is_its_own_points_with_its_own_class(book):
    book.run(
        "def clear(seen):\n    assert seen != [60]\n    return []\nnbp.env.seen = nbp.EnvironmentVariable(list, clear)"
    )
    book.run(
        "%%remote --wait --into runs for k in range(120)\nnbp.env.seen.append(k)\ny = next(x for x in [k] if k != 90)",
        fails=True,
    )
    failed = book.value("{point.k: point.error.split(':')[0] for point in runs if point.status != 'done'}")
    book.run("del nbp.env.seen")
    assert failed == {60: "AssertionError", 90: "StopIteration"}


def test_a_sweep_that_cannot_start_says_why(book):
    assert book.run("%%remote --gpus 5 --into runs for k in range(120)\ny = k", fails=True).error == "ResourceError"
    book.run("class Holder: pass")
    book.run("%actor --gpus 2 holder = Holder()")
    cell = book.run("%%remote --gpus 1 for k in range(120)\ny = k")
    book.shows(cell, "waiting for 1 GPU, held by actor holder")
    book.run("%actor --kill holder")
    assert book.value("sum(y)") == 7140


def test_batches_end_with_their_leader(book):
    cell = book.run("%%remote --into runs for k in range(300)\nif k >= 200: gate.wait('never')")
    book.reached("never")
    book.run("os.kill(next(e['pid'] for e in nbp.status()['engines'] if e['task'] and not e['resources']), 9)")
    book.shows(cell, "EngineCrashedError")
    assert book.until(lambda: book.value("nbp.available_resources() == nbp.cluster_resources()"), 30)
