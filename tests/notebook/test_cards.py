"""Tensors on cards keep the promise. Each test runs on pretended cards, and on real ones where there are any."""

import shutil

import pytest
from support import CHECKOUT, eventually, gone
from support.book import Book
from support.driver import plain

from nbparallel._hardware.gpus import find_gpus

pytestmark = pytest.mark.slow
R = "%%remote --gpus 1\n"
HELPERS = """
import torch
from nbparallel._values import torch_cards

def on_card(tensor, number=0):
    return torch_cards.cards.copy_to(tensor, "cuda", number)

def card_of(tensor):
    return torch_cards.cards.place_of(tensor)[1]

def draw():
    return torch.rand((), device="cuda").item()

def break_card():
    on_card(torch.ones(2))[on_card(torch.tensor([5]))].item()

def network(number=0):
    net = torch.nn.Linear(2, 2)
    for start, parameter in enumerate(net.parameters()):
        parameter.data = on_card(torch.arange(start, start + parameter.numel()).reshape(parameter.shape) / 8, number)
    return net
"""
PRETENDING = """
from pretend_cards import draw, driver

def break_card():
    torch.cuda.init()
    driver.has_failed = True
    torch.cuda.synchronize(0)
"""


@pytest.fixture(scope="module", params=["pretended", pytest.param("real", marks=pytest.mark.gpu)])
def shared(request, tmp_path_factory):
    count = 2 if request.param == "pretended" else min(2, len(find_gpus(None))) or pytest.skip("there is no GPU")
    folder = tmp_path_factory.mktemp("cards")
    shutil.copy(CHECKOUT / "tests/support/pretend_cards.py", folder)
    (folder / "helpers.py").write_text(HELPERS + PRETENDING * (request.param == "pretended"))
    with Book(folder) as book:
        book.run(f"nbp.shutdown(); nbp.init(num_cpus=3, num_gpus={count});")
        book.run("%%remote --setup\nimport helpers", timeout=120)
        book.cards, book.is_real = count, request.param == "real"
        yield book


def reset(book):
    book.clear()
    book.run("%%remote --setup\nimport helpers", timeout=120)
    book.run("import torch\nfrom helpers import *")


@pytest.fixture
def book(shared):
    reset(shared)
    return shared


@pytest.fixture
def two_cards(book):
    return book if book.cards > 1 else pytest.skip("there is only one GPU")


NET = """
net, x = network(), on_card(torch.ones(3, 2)); opt = torch.optim.Adam(net.parameters(), 0.1)
def backward(): opt.zero_grad(); net(x).pow(2).sum().backward()
"""
WEIGHTS = "[p.double().round(decimals=4).tolist() for p in net.parameters()]"
ONE = "p = torch.nn.Parameter(on_card(torch.ones(2))); opt = torch.optim.SGD([p], 0.5)\n"
STEP = "p.abs().sum().backward(); opt.step()"
GRID = "t = on_card(torch.arange(12.0).reshape(3, 4))"
CASES = {
    "a local backward, a remote step": ([NET, "backward()", R + "opt.step()"], WEIGHTS),
    "a remote backward, a local step": ([NET, R + "backward()", "opt.step()"], WEIGHTS),
    "a chain of steps": ([NET, *[R + "backward(); opt.step()"] * 2, "backward(); opt.step()"], WEIGHTS),
    "a state dict": ([NET, "state = net.state_dict()", R + "backward(); opt.step()"], "state['bias'].tolist()"),
    "a write reaches a view at home": ([GRID, "row = t[1]", R + "t.add_(1)"], "row.tolist()"),
    "a write through a row": ([GRID, "row = t[1]", R + "row.zero_()"], "t.tolist()"),
    "a write through a column": ([GRID, "column = t[:, 1]", R + "column.mul_(-1)"], "t.tolist()"),
    "a write through a transpose": ([GRID, "turned = t.T", R + "turned[0] = 7"], "t.tolist(), turned.stride()"),
    "two views on the engine": ([GRID, "a, b = t[:2], t[1:]", R + "a += 1\nseen = b.tolist()"], "seen, t.tolist()"),
    "views of two types": (
        [GRID, "raw, row = t.view(torch.uint8).view(-1)[1:], t[1]", R + "raw.zero_()\nseen = row.tolist()"], "seen"),
    "a result that is a view": ([GRID, R + "row = t[2]", "t += 1"], "row.tolist()"),
    "a view of a column": ([GRID, "column = t[:, 1]", R + "end = column[1:]", "t += 1"], "end.tolist()"),
    "two results that share": ([R + GRID + "\nrow = t[0]", "row -= 5"], "t.tolist()"),
    "a pending cell's view": ([R + GRID + "\nrow = t[0]", R + "row -= 5", R + "total = t.sum().item()"], "total"),
    "a broadcast": ([GRID, "wide = t[0].expand(10**5, 4)", R + "t += 1\nlast = wide[-1].tolist()"], "last"),
    "other types": (
        ["ts = [on_card(torch.ones(2, dtype=d)) for d in (torch.bfloat16, torch.bool, torch.cfloat, torch.cdouble)]",
         R + "for t in ts: t[0] = 0"], "[(t.dtype, t.tolist()) for t in ts]"),
    "complex128": (
        [ONE.replace("ones(2)", "ones(2, dtype=torch.cdouble)") + "end = p.data[1:]; p.abs().sum().backward()",
         R + "opt.step()"], "end.tolist()"),
    "a subclass": (
        ["class Own(torch.nn.Parameter): pass", ONE.replace("torch.nn.Parameter", "Own") + "p.sum().backward()",
         "end = p.data[1:]", R + "opt.step(); seen = type(p).__name__"], "end.tolist(), seen"),
    "channels last": (
        ["t = on_card(torch.arange(8.0).reshape(1, 2, 2, 2).contiguous(memory_format=torch.channels_last))",
         R + "t.permute(0, 2, 3, 1).reshape(-1)[1] = 9; u = t * 2"], "t.tolist(), u.tolist(), u.stride()"),
    "hooks from both sides": (
        [ONE + "factor = 3; p.register_hook(lambda grad: grad * factor)",
         R + "handle = p.register_hook(lambda grad: grad + 1)\n" + STEP,
         "p.register_hook(lambda grad: grad * 5); handle.remove()", R + "p.register_hook(torch.neg);", STEP],
        "p.tolist()"),
    "an optimizer with more state": (
        [ONE + "opt, steps = torch.optim.LBFGS([p], max_iter=1), []",
         "opt.register_step_post_hook(lambda *_: steps.append(1))\n"
         "def loss(): opt.zero_grad(); value = p.pow(2).sum(); value.backward(); return value",
         R + "opt.step(loss);"], "p.tolist(), steps"),
    "a lazy layer": (
        ["lazy = torch.nn.LazyLinear(2); weight = lazy.weight", R + "lazy(torch.ones(3)); weight.data.fill_(2);"],
        "weight.tolist(), type(weight).__name__"),
    "mixed precision": (
        [ONE + "scaler = torch.amp.GradScaler(p.device.type, growth_interval=2)",
         *[R + "scaler.scale(p.sum()).backward(); scaler.step(opt); scaler.update()"] * 2],
        "p.tolist(), scaler.get_scale()"),
    "the card's random numbers": (
        ["torch.manual_seed(5)", R + "a = draw()", "%nbparallel wait", R + "b = draw()", "%nbparallel wait",
         "c = draw()", R + "d = draw()", "%nbparallel wait", "torch.manual_seed(5)", R + "e = draw()"],
        "a, b, c, d, e"),
    "a scalar": (["n = on_card(torch.tensor(1)); same = n", R + "n += 1"], "same.item()"),
    "a loop": (
        [GRID, "sums = []", "%%parallel --gpus 1\nfor row in t:\n    row *= 2\n    sums.append(row.sum())"],
        "t.tolist(), torch.stack(sums).tolist()"),
}  # fmt: skip


def result_of(book, cells, expression):
    for source in cells:
        cell = book.hold(source) if source.startswith("%%remote") else book.finish(source)
        assert not cell.error, cell.text
    reader = book.finish(f"answer = {expression}")
    assert not reader.error, reader.text
    return book.value("repr(answer)")


@pytest.mark.parametrize(("cells", "expression"), CASES.values(), ids=CASES)
def test_same_result(book, cells, expression):
    remote = result_of(book, cells, expression)
    reset(book)
    assert remote == result_of(book, [plain(cell.replace("%%parallel", "%%remote")) for cell in cells], expression)


def test_a_scheduler_finds_its_optimizer_as_it_left_it(book):
    book.run(ONE + "scheduler = torch.optim.lr_scheduler.StepLR(opt, 1)")
    assert "Warning" not in book.run(f"%%remote --gpus 1 --wait\n{STEP}; scheduler.step()").text


def test_a_slice_sends_only_itself(book):
    book.run("big = on_card(torch.zeros(1000, 1000)); row, column = big[5], big[:, 7]")
    book.run("%%remote --gpus 1 --wait\nsizes = [column.untyped_storage().nbytes()]")
    book.run("%%remote --gpus 1 --wait\nsizes += [row.untyped_storage().nbytes()]")
    book.run("sizes += nbp.get([nbp.remote(num_gpus=1)(lambda t: t.untyped_storage().nbytes()).remote(row)])")
    assert max(book.value("sizes")) < 4100


def test_a_cached_change_lands_on_the_original(book):
    seen = []
    for start in (0, 0, 1):
        book.run(f"t = on_card(torch.zeros(4) + {start}); end = t[2:]")
        cell = book.run("%%remote --gpus 1 --cache --wait\nt += 1")
        seen.append((book.value("end.tolist()"), "cached" in cell.text))
    assert seen == [([1, 1], False), ([1, 1], True), ([2, 2], False)]


def test_a_cell_with_no_gpu_is_refused_a_card_tensor(book):
    book.run(GRID)
    assert "t is on a GPU" in book.run("%%remote\nt.sum()", fails=True).message


def test_values_go_to_the_engines_card_and_come_back_beside_their_inputs(two_cards):
    book = two_cards
    book.run("net, x, device = network(1), on_card(torch.ones(3, 2), 1), torch.device('cuda:1')")
    book.run("opt = torch.optim.SGD(net.parameters(), 0.1, momentum=0.9)")
    book.run(R + "there = card_of(x), device.index; y = net(x).detach(); net(x).sum().backward(); opt.step()")
    book.run(R + "z, again = y + 1, device")
    book.run("momentum = opt.state[net.bias]['momentum_buffer']")
    assert book.value("there, again.index") == ((0, 0), 1)
    assert book.value("[card_of(t) for t in (net.bias, net.bias.grad, momentum, y, z)]") == [1] * 5
    assert book.value("card_of(nbp.get(nbp.remote(num_gpus=1)(lambda t: t + 1).remote(x)))") == 1


def test_a_new_result_stays_on_the_card_that_made_it(two_cards):
    book = two_cards
    cells = [book.run(R + f"gate.wait({name!r}); {name} = on_card(torch.ones(2))") for name in "ab"]
    for step in (book.reached, book.open):
        for name in "ab":
            step(name)
    book.run("cards = [card_of(a), card_of(b)]")
    assert sorted(book.value("cards")) == [0, 1]
    for cell, number in zip(cells, book.value("cards"), strict=True):
        book.shows(cell, "done")
        assert book.value(f"nbp._values.library.describe({'ab'[cells.index(cell)]})").endswith(f"on cuda:{number}")


def test_a_device_comes_back_as_the_card_of_the_results_beside_it(two_cards):
    """In a new kernel, which has not started on its cards yet."""
    with Book(two_cards.cwd) as book:
        book.run("%%remote --setup\nimport helpers\nimport torch\nfrom helpers import *", timeout=120)
        book.run("%actor --gpus 1 holder = dict()")
        book.run("%%remote --gpus 1 --wait\ndevice = torch.device('cuda:0'); t = on_card(torch.ones(2))", timeout=120)
        assert book.value("device.index, card_of(t)") == (1, 1)


def test_an_engine_whose_card_has_failed_is_replaced(book):
    magic = f"%%remote --gpus {book.cards} --wait\n"
    book.run(magic + "pid = os.getpid()")
    book.run(magic + "break_card()", fails=True)
    book.run(magic + "again = os.getpid(); on_card(torch.ones(2)).sum().item()")
    assert book.value("again != pid")


def test_an_idle_engine_hands_its_memory_back_and_then_ends(book):
    book.run("%actor --gpus 0.5 keeper = dict()")
    book.run("%%remote --gpus 0.5 --wait --out pid\npid, big = os.getpid(), on_card(torch.zeros(50_000_000))")
    book.run("%%remote --gpus 0.5 --wait\nagain, taken = os.getpid(), torch.cuda.memory_reserved()")
    pid, again, taken = book.value("pid, again, taken")
    assert pid == again and taken < 100e6
    eventually(lambda: gone(pid), 60)
    assert book.value("[row['state'] for row in nbp.status()['actors']][-1]") == "alive"
