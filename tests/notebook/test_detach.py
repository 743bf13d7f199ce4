"""`%%remote --detach`: a job outlives its kernel, and is never run twice."""

import psutil
import pytest
from support import eventually
from support.counting import Counting

from nbparallel._execution import jobs

pytestmark = pytest.mark.slow
TRAIN = "%%remote --detach\nmark(); print('early'); losses.append(1)\ngate.wait('a')\nprint('late'); score = 42"


def jobs_in(folder):
    return jobs.find(str(folder / ".nbparallel/cache"))


@pytest.fixture(autouse=True)
def no_job_is_left(tmp_path):
    yield
    for job in jobs_in(tmp_path):
        job.cancel()


@pytest.fixture
def book(tmp_path):
    with Counting(tmp_path) as book:
        book.run("losses = []; same = losses")
        yield book


def start(book, source=TRAIN, cell_id=None):
    cell = book.run(source, cell_id=cell_id)
    book.reached("a")
    return cell


@pytest.mark.colab
@pytest.mark.parametrize("ending", ["killed", "shut down"])
def test_a_job_outlives_its_kernel_and_is_joined(tmp_path, ending):
    source = TRAIN.replace("--detach", "--detach --cpus 3 --gpus 2")
    with Counting(tmp_path) as first:
        first.run("losses = []")
        start(first, source)
        tree = first.process.children(recursive=True)
        if ending == "killed":
            first.process.kill()
    assert not psutil.wait_procs(tree, timeout=30)[1]
    with Counting(tmp_path) as book:
        book.run("losses = []; same = losses")
        assert "running" in book.run("%nbparallel jobs").text
        assert not {"CPU", "GPU"} & book.value("nbp.available_resources()").keys()
        waiting = book.run("%%remote\nother = 1")
        book.shows(waiting, "held by job")
        cell = book.run(source)
        book.shows(cell, "early", "joined job")
        assert book.value("nbp.peek('losses')") == [1]
        book.open("a")
        assert book.value("same, score, other") == ([1], 42, 1)
        book.shows(cell, "late")
        assert "no detached jobs" in book.run("%nbparallel jobs").text
        book.run("losses = []")
        book.shows(book.run(source), "early", "late", "cached, saved")
        assert book.count() == 1


def test_a_job_that_ended_meanwhile_gives_its_result(book):
    cell = start(book)
    assert book.value("nbp.available_resources()['CPU']") == 2
    book.run("%nbparallel shutdown\n%nbparallel restore")
    book.shows(cell, "the job goes on")
    book.open("a")
    eventually(lambda: jobs_in(book.cwd)[0].state() == "finished")
    book.shows(book.run(TRAIN), "early", "late", "cached, saved")
    assert book.value("same, score") == ([1], 42) and book.count() == 1


def test_running_it_again_at_any_moment_starts_no_second_job(book):
    for _ in range(6):
        cell = book.run(TRAIN, cell_id="train")
    book.shows(cell, "early")
    book.open("a")
    assert book.value("same, score") == ([1], 42) and book.count() == 1
    assert "cancelled" not in cell.text


@pytest.mark.parametrize(("old", "new"), [("42", "420"), ("--seed 1", "--seed 2")])
def test_an_edited_cell_says_that_the_first_still_runs(book, old, new):
    source = TRAIN.replace("--detach", "--detach --seed 1")
    start(book, source, cell_id="train")
    (first,) = jobs_in(book.cwd)
    book.shows(book.run(source.replace(old, new), cell_id="train"), f"job {first.id} still runs")
    book.run(f"%nbparallel jobs cancel {first.id}")
    assert not first.is_alive()
    book.open("a")
    assert book.value("score") in (42, 420) and book.count() == 2


@pytest.mark.parametrize("meanwhile", [True, False])
def test_a_file_that_changed_since_the_job_read_it_runs_it_again(book, meanwhile):
    source = "%%remote --detach\nmark(); v = open('data').read()\ngate.wait('a')"
    (book.cwd / "data").write_text("old")
    start(book, source)
    book.run("%nbparallel shutdown")
    if meanwhile:
        (book.cwd / "data").write_text("new")
    book.open("a")
    eventually(lambda: jobs_in(book.cwd)[0].state() == "finished")
    (book.cwd / "data").write_text("new")
    book.shows(book.run(source), "data changed")
    assert book.value("v") == "new"


@pytest.mark.parametrize("is_followed", [True, False])
def test_a_job_that_died_says_so(book, is_followed):
    cell = start(book)
    if not is_followed:
        book.run("%nbparallel shutdown\n%nbparallel restore")
    (job,) = jobs_in(book.cwd)
    psutil.Process(job.info.pid).kill()
    if is_followed:
        assert "died" in book.run("score", fails=True).text
        return
    assert book.until(lambda: "died" in book.run("%nbparallel jobs").text)
    book.open("a")
    cell = book.run(TRAIN)
    book.shows(cell, "died", "run again")
    assert book.value("score") == 42


@pytest.mark.parametrize("command", ["stop", "jobs stop"])
def test_a_stopped_job_gives_what_it_had_and_is_not_cached(book, command):
    cell = start(book)
    book.run(f"%nbparallel {command}")
    book.shows(cell, "stopped after")
    assert book.value("same") == [1]
    book.open("a")
    book.run("losses = []")
    book.run(TRAIN)
    assert book.value("score") == 42 and book.count() == 2


def test_cancel_ends_the_job_and_its_children(book):
    start(book, "%%remote --detach\nimport subprocess\nsubprocess.Popen(['sleep', '600'])\ngate.wait('a')")
    process = psutil.Process(jobs_in(book.cwd)[0].info.pid)
    tree = [process, *process.children()]
    book.run("%nbparallel cancel")
    eventually(lambda: not any(each.is_running() and each.status() != "zombie" for each in tree))
    assert len(tree) == 2 and not jobs_in(book.cwd)


def test_a_job_that_failed_with_no_kernel_shows_its_error_and_is_recovered(book):
    source = TRAIN + "\nprint(scroe)"
    start(book, source)
    book.run("%nbparallel shutdown\n%nbparallel restore")
    book.open("a")
    eventually(lambda: jobs_in(book.cwd)[0].state() == "failed")
    book.shows(book.run(source), "NameError", "print(scroe)")
    book.run("%nbparallel recover")
    assert book.value("same, score") == ([1], 42) and book.count() == 1


def test_a_job_has_the_notebooks_surroundings(book):
    (book.cwd / "helper.py").write_text("N = 1")
    book.run("import helper, matplotlib.pyplot as plt\nhelper.N = 5; os.environ['WHO'] = 'me'; np.random.seed(0)")
    cell = book.run("%%remote --detach --wait\nv = helper.N, os.environ['WHO'], np.random.rand()\nplt.plot([1]);")
    assert book.value("v[:2], [v[2], np.random.rand()] == np.random.RandomState(0).rand(2).tolist()") == (
        (5, "me"),
        True,
    )
    assert book.until(lambda: "image/png" in cell.mime_types)


def test_a_second_job_of_the_same_code_waits_for_its_own_resources(book):
    source = "%%remote --detach --gpus 2\nmark(); v = k, nbp.get_gpu_ids()\ngate.wait('a')"
    book.run("k = 1")
    start(book, source)
    book.run("k = 2")
    book.shows(book.run(source), "still runs", "are free")
    assert book.count() == 1
    book.open("a")
    assert book.value("v") == (2, [0, 1])


def test_a_job_has_no_runtime(book):
    book.run("ref = nbp.put(1)")
    assert "cannot be detached" in book.run("%%remote --detach --wait\nv = nbp.get(ref)", fails=True).text
    assert "no runtime" in book.run("%%remote --detach --wait\nnbp.put(1)", fails=True).text
