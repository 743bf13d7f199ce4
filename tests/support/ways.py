"""The three ways to run a notebook's function `work()` elsewhere, which must all behave alike."""

import pytest

WAYS = {
    "task": "result = nbp.get(task.remote())",
    "actor": "result = nbp.get(actor.call.remote())",
    "cell": "%%remote --wait\nresult = work()",
}
SET_UP = """
task = nbp.remote(max_retries=0)(lambda: work())
class Caller:
    def call(self): return work()
actor = nbp.remote(Caller).remote()
"""
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)


def define(book, source):
    book.run(source)
    book.run(SET_UP)


def result(book, way):
    book.run(way)
    return book.value("result")
