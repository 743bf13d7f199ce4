import pytest
from support.book import Book


@pytest.fixture(scope="module")
def shared_book(tmp_path_factory):
    with Book(tmp_path_factory.mktemp("book")) as book:
        yield book


@pytest.fixture
def book(shared_book):
    """A kernel that a file's tests share, with an empty namespace. Use `nb` for one of its own."""
    shared_book.clear()
    return shared_book
