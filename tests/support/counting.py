"""A notebook that counts how often its cells really run."""

from .book import Book

MARK = "def mark(): os.mkfifo(f'ran{time.time_ns()}')"  # an effect that the cache does not see


class Counting(Book):
    def clear(self):
        super().clear()
        self.run(f"import random\n{MARK}")

    def count(self):
        return len(list(self.cwd.glob("ran*")))

    def cached(self, body, line="", cell_id=None):
        """The cell, and whether it ran."""
        before = self.count()
        cell = self.run(f"%%remote --cache --wait {line}\nmark()\n{body}", cell_id=cell_id, timeout=120)
        self.shows(cell, " s")
        ran = self.count() - before
        assert bool(ran) != ("cached, saved" in cell.text) or "for " in line, cell.text
        return cell, ran

    def hits(self, body, line=""):
        cell, ran = self.cached(body, line)
        assert not ran, cell.text
        return cell

    def misses(self, body, reason="", line=""):
        cell, ran = self.cached(body, line)
        assert ran and reason in cell.text, cell.text
        return cell
