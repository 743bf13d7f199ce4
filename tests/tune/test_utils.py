import copy
import logging
import threading
import time
from collections import OrderedDict

import pytest
from support import eventually

from nbparallel import tune
from nbparallel.tune import utils

NESTED = {"a": {"b": {"c": {"d": 1}, "e": [2, {"f": 3}]}}, "g": None}


def test_flatten_and_unflatten_go_to_any_depth_and_change_nothing():
    before = copy.deepcopy(NESTED)
    flat = utils.flatten_dict(NESTED)
    assert flat == {"a/b/c/d": 1, "a/b/e": [2, {"f": 3}], "g": None}
    assert utils.unflatten_dict(flat) == NESTED == before
    assert utils.flatten_dict(NESTED, ".", flatten_list=True) == {"a.b.c.d": 1, "a.b.e.0": 2, "a.b.e.1.f": 3, "g": None}
    assert type(utils.flatten_dict(OrderedDict(NESTED))) is OrderedDict


def test_keys_that_clash_are_errors():
    with pytest.raises(ValueError, match="delimiter"):
        utils.flatten_dict({"a": {"b": {"c/d": 1}}}, prevent_delimiter=True)
    for clash in ({"a": 1, "a/b": 2}, {"a/b": 2, "a": 1}):
        with pytest.raises(TypeError, match="Rename"):
            utils.unflatten_dict(clash)


def test_unflattened_lookup_goes_through_lists():
    assert utils.unflattened_lookup("a/b/e/1/f", NESTED) == 3
    assert utils.unflattened_lookup("a/b", {"a/b": 1}) == 1
    assert utils.unflattened_lookup("a/b/e/7", NESTED, default=None) is None
    with pytest.raises(KeyError):
        utils.unflattened_lookup("a/b/c/d/x", NESTED)


def test_merge_dicts_copies_and_deep_update_guards_new_keys():
    merged = utils.merge_dicts(NESTED, {"a": {"b": {"c": {"new": 2}}}})
    assert merged["a"]["b"]["c"] == {"d": 1, "new": 2} and NESTED["a"]["b"]["c"] == {"d": 1}
    with pytest.raises(ValueError, match="Unknown config parameter `new`"):
        utils.deep_update(copy.deepcopy(NESTED), {"a": {"b": {"new": 1}}})
    assert utils.deep_update({"a": {"b": {}}}, {"a": {"b": {"new": 1}}}, False, ["a"]) == {"a": {"b": {"new": 1}}}
    old = {"opt": {"type": "sgd", "momentum": 1}, "net": {"x": 1}}
    new = {"opt": {"type": "adam"}, "net": {"y": 2}}
    assert utils.deep_update(old, new, True, None, ["opt"], ["net"]) is old and old == new


def test_util_monitor_gives_means_until_it_stops():
    monitor = utils.UtilMonitor(start=False, delay=0.01)
    assert monitor.get_data() == {}
    monitor.start()
    for _ in range(2):
        perf = monitor.get_data()["perf"]
        assert 0 <= perf["cpu_util_percent"] <= 100 and 0 < perf["ram_util_percent"] <= 100
    monitor.stop()
    assert monitor.get_data() == {}
    eventually(lambda: not monitor.is_alive())


def test_warn_if_slow_warns_only_past_its_threshold(caplog):
    with caplog.at_level(logging.WARNING):
        with utils.warn_if_slow("quick", 1000) as quick, utils.warn_if_slow("slow", 0.001) as slow:
            time.sleep(0.005)
        assert slow.too_slow and not quick.too_slow
        assert "`slow` took" in caplog.text and "quick" not in caplog.text


def test_diagnose_serialization_names_what_cannot_travel():
    lock = threading.Lock()
    assert utils.diagnose_serialization(lambda config: lock) == {"lock"}
    assert utils.diagnose_serialization(lambda config: 1) is True


class Counting(tune.Trainable):
    def setup(self, config):
        self.count = config.get("start", 0)

    def step(self):
        self.count += 1
        return {"count": self.count}

    def save_checkpoint(self, checkpoint_dir):
        with open(f"{checkpoint_dir}/count", "w") as file:
            file.write(str(self.count))

    def load_checkpoint(self, checkpoint):
        with open(f"{checkpoint}/count") as file:
            self.count = int(file.read())


def test_a_trainable_saves_and_restores_by_hand():
    first, second, third = Counting({"start": 10}), Counting(), Counting()
    first.train()
    second.restore(first.save("saved"))
    third.restore_from_object(first.save_to_object())
    for restored in (second, third):
        result = restored.train()
        assert (result["count"], result["training_iteration"], restored.iteration) == (12, 2, 2)


@pytest.mark.parametrize("use_object_store", [False, True])
def test_validate_save_restore_catches_lost_state(runtime, use_object_store):
    class Forgetful(Counting):
        def load_checkpoint(self, checkpoint):
            pass

    assert utils.validate_save_restore(Counting, {"start": 1}, 1, use_object_store) is True
    with pytest.raises(AssertionError, match=r"count as \[1, 2\]"):
        utils.validate_save_restore(Forgetful, use_object_store=use_object_store)
