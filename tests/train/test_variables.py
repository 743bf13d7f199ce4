import numpy as np
import pytest

import nbparallel as nbp
from nbparallel.train import TensorFlowVariables, TorchVariables

pytestmark = pytest.mark.slow


def linear(resources=True):
    """A linear model under a momentum optimizer, in a graph of its own."""
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default():
        w = tf.Variable(tf.random_uniform([3]), name="w", use_resource=resources)
        b = tf.Variable(tf.random_uniform([]), name="b", use_resource=resources)
        tf.Variable(0.0, name="unused")
        loss = tf.reduce_mean(tf.square(w + b - 3))
        step = tf.train.MomentumOptimizer(0.05, 0.9).minimize(loss)
        sess = tf.Session()
        sess.run(tf.global_variables_initializer())
    return loss, step, sess


def keras_model():
    import keras

    layers = keras.layers
    return keras.Sequential([keras.Input((3,)), layers.Dense(4), layers.BatchNormalization(), layers.Dense(1)])


def torch_model():
    from torch import nn

    return nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 1))


MAKERS = {
    "graph": lambda: TensorFlowVariables(*linear()[1:]),
    "reference variables": lambda: TensorFlowVariables(*linear(resources=False)[1:]),
    "keras": lambda: TensorFlowVariables(keras_model()),
    "torch": lambda: TorchVariables(torch_model()),
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def test_two_models_exchange_weights_and_stay_apart(make):
    one, other = make(), make()
    before, weights = one.get_flat(), one.get_weights()
    assert list(weights) == list(one.variables) == list(other.variables)
    assert not np.array_equal(before, other.get_flat())
    other.set_weights(weights)
    for array in weights.values():
        array += 1  # neither model shares memory with these
    np.testing.assert_array_equal(other.get_flat(), before)
    other.set_flat(np.arange(other.get_flat_size()))
    np.testing.assert_array_equal(other.get_flat(), np.arange(len(before)))
    np.testing.assert_array_equal(one.get_flat(), before)


def test_some_of_the_variables_can_be_set(make):
    model = make()
    expected = model.get_weights()
    name = next(iter(expected))
    expected[name] = np.full_like(expected[name], 7)
    model.set_weights({name: expected[name].tolist()})
    np.testing.assert_equal(model.get_weights(), expected)


def test_a_wrong_name_shape_or_type_is_named_and_changes_nothing(make):
    model = make()
    before = model.get_flat()
    changed = {name: array + 1 for name, array in model.get_weights().items()}
    last = list(changed)[-1]
    text = np.full(changed[last].shape, "1")
    for name, value in [("absent", 1.0), (last, np.zeros((2, 9))), (last, text), (last, [[1], []]), (last, None)]:
        with pytest.raises(ValueError, match=repr(name)):
            model.set_weights({**changed, name: value})
    with pytest.raises(ValueError, match=rf"\({len(before)},\), but this one has \({len(before) + 1},\)"):
        model.set_flat(np.zeros(len(before) + 1))
    with pytest.raises(TypeError, match="dictionary"):
        model.set_weights(list(changed.values()))
    np.testing.assert_array_equal(model.get_flat(), before)


def test_a_training_op_depends_on_the_optimizers_slots_through_control_edges():
    loss, step, sess = linear()
    assert list(TensorFlowVariables(loss, sess).variables) == ["w", "b"]
    variables = nbp.experimental.TensorFlowVariables([loss, step], sess)
    assert list(variables.variables) == ["w", "b", "w/Momentum", "b/Momentum"]
    sess.graph.finalize()
    variables.set_weights({"w": [1, 1, 1], "b": 2})
    assert sess.run(loss) == 0
    assert sess.run(variables.variables["b"]) == 2


def test_variables_are_found_in_loops_and_outside_collections_and_may_share_an_initial_value():
    import tensorflow.compat.v1 as tf

    with tf.Graph().as_default():
        zero = tf.zeros([2])
        a, b = tf.Variable(zero, name="a"), tf.Variable(zero, name="b", collections=[], trainable=False)
        count = tf.Variable(2**40, dtype=tf.int64, name="count")
        _, total = tf.while_loop(lambda i, _: i < 2, lambda i, x: (i + 1, x + a + b), (0, zero))
        sess = tf.Session()
        sess.run([a.initializer, b.initializer, count.initializer])
    variables = TensorFlowVariables(total, sess, input_variables=[count])
    variables.set_weights({"a": [1, 2], "b": [10, 20]})
    variables.set_flat(variables.get_flat() + 1)
    assert sess.run(total).tolist() == [26, 48]
    assert sess.run(count) == 2**40 + 1


def test_a_graph_needs_its_own_session():
    import tensorflow as tf

    loss, _, sess = linear()
    other_loss, _, other_sess = linear()
    variables = TensorFlowVariables(loss)
    assert variables.sess is None and variables.get_flat_size() == 4
    with pytest.raises(ValueError, match="set_session"):
        variables.get_weights()
    with pytest.raises(ValueError, match="another graph"):
        variables.set_session(other_sess)
    with pytest.raises(ValueError, match="of one graph"):
        TensorFlowVariables([loss, other_loss])
    with pytest.raises(TypeError, match="eager"):
        TensorFlowVariables(tf.constant(1.0))
    with pytest.raises(TypeError, match="not str"):
        TensorFlowVariables("loss")
    variables.set_session(sess)
    assert variables.sess is sess and len(variables.get_flat()) == 4


def test_keras_keeps_given_names_and_predicts_with_the_new_weights():
    import keras

    def build():
        inputs = keras.Input((3,))
        hidden = keras.layers.Dense(2, name="block_7", dtype="bfloat16")(keras_model()(inputs))
        return keras.Model(inputs, keras.layers.Dense(1)(hidden))

    one, other, x = build(), build(), np.ones((2, 3), "float32")
    assert "block_7/kernel" in TensorFlowVariables(other).variables
    TensorFlowVariables(other).set_weights(TensorFlowVariables(one).get_weights())
    np.testing.assert_array_equal(other(x), one(x))
    last = build()
    TensorFlowVariables(last).set_flat(TensorFlowVariables(one).get_flat())
    np.testing.assert_array_equal(last(x), one(x))
    with pytest.raises(ValueError, match="no weights yet"):
        TensorFlowVariables(keras.Sequential([keras.layers.Dense(1)]))


def test_torch_is_set_in_place_with_ties_counters_and_bfloat16():
    import torch

    model = torch_model()
    model.append(torch.nn.Linear(4, 1, dtype=torch.bfloat16)).append(torch.nn.Linear(3, 4))
    model[4].weight = parameter = model[0].weight
    variables = TorchVariables(torch.nn.DataParallel(model))
    assert set(model.state_dict()) - set(variables.variables) == {"4.weight"}
    saved = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    variables.set_flat(np.full(variables.get_flat_size(), 1.75))
    assert model[4].weight is parameter and (parameter == 1.75).all() and (model[3].bias == 1.75).all()
    assert model[1].num_batches_tracked == 2
    with pytest.raises(ValueError, match="num_batches_tracked"):
        variables.set_weights({"1.num_batches_tracked": np.nan})
    with pytest.raises(ValueError, match="one tied tensor"):
        variables.set_weights({**saved, "4.weight": parameter})
    variables.set_weights(saved)
    torch.testing.assert_close(dict(model.state_dict()), saved, rtol=0, atol=0)
    with pytest.raises(TypeError, match=r"torch\.nn\.Module, not dict"):
        TorchVariables({})


def test_weights_cross_between_kernel_and_engine(runtime):
    @nbp.remote
    def doubled(weights):
        results = {}
        for kind, make in MAKERS.items():
            model = make()
            model.set_weights(weights[kind])
            results[kind] = 2 * model.get_flat()
        return results

    here = {kind: make() for kind, make in MAKERS.items()}
    there = nbp.get(doubled.remote({kind: model.get_weights() for kind, model in here.items()}))
    np.testing.assert_equal(there, {kind: 2 * model.get_flat() for kind, model in here.items()})
