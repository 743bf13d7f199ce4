"""The weights of a `tf.compat.v1` graph or of a Keras model."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ._weights import Layout, Weights

if TYPE_CHECKING:
    from ._weights import Array

_VARIABLE_OPS = ("VarHandleOp", "VariableV2", "Variable")


class TensorFlowVariables(Weights):
    """The variables that graph tensors or ops depend on, or the weights of a Keras model.

    `variables` maps their names to them. A graph's are read and written through `sess`.
    """

    def __init__(self, output: Any, sess: Any = None, input_variables: Iterable[Any] | None = None) -> None:
        keras = sys.modules.get("keras")
        self._graph: _Graph | None = None
        if keras is not None and isinstance(output, keras.layers.Layer):
            if input_variables is not None:
                raise TypeError("input_variables is for a tf.compat.v1 graph, not for a Keras model.")
            self.variables = _keras_variables(output)
        else:
            self._graph = _Graph(_operations([output, list(input_variables or ())]))
            self.variables = self._graph.variables
        self.set_session(sess)

    def set_session(self, sess: Any) -> None:
        if sess is not None and self._graph is not None:
            if not hasattr(sess, "run"):
                raise TypeError(f"The session must be a tf.compat.v1.Session, not {type(sess).__name__}.")
            if getattr(sess, "graph", self._graph.graph) is not self._graph.graph:
                raise ValueError("The session runs another graph than the one that these variables are in.")
        self.sess = sess

    def _session(self) -> Any:
        if self.sess is None:
            raise ValueError("A graph's variables have values only in a session. Call set_session(sess) first.")
        return self.sess

    def _layouts(self) -> dict[str, Layout]:
        import numpy

        if self._graph is None:
            return {name: Layout(tuple(v.shape), numpy.dtype(v.dtype)) for name, v in self.variables.items()}
        layouts = {}
        for name, read in self._graph.reads.items():
            shape = read.shape.as_list() if read.shape.is_fully_defined() else numpy.shape(self._session().run(read))
            layouts[name] = Layout(tuple(shape), numpy.dtype(read.dtype.base_dtype.as_numpy_dtype))
        return layouts

    def get_weights(self) -> dict[str, Array]:
        import numpy

        if self._graph is None:
            return {name: numpy.array(variable.numpy()) for name, variable in self.variables.items()}
        values = self._session().run(self._graph.reads)
        return {name: numpy.array(values[name]) for name in self.variables}

    def _write(self, arrays: dict[str, Array]) -> None:
        if self._graph is None:
            for name, array in arrays.items():
                self.variables[name].assign(array)
        else:
            feeds = {self._graph.feeds[name]: array for name, array in arrays.items()}
            self._session().run([self._graph.writes[name] for name in arrays], feeds)


def _operations(outputs: list[Any]) -> list[Any]:
    tf = sys.modules.get("tensorflow")
    operations = []
    for item in tf.nest.flatten(outputs) if tf else outputs[:1]:
        if tf and item is None:  # the gradient of a variable that the loss does not use
            continue
        if tf and isinstance(item, tf.Operation):
            operations.append(item)
        elif tf and isinstance(item, tf.IndexedSlices | tf.SparseTensor | tf.RaggedTensor):
            operations += _operations(tf.nest.flatten(item, expand_composites=True))
        elif tf and isinstance(item, tf.Tensor | tf.Variable):
            try:
                operations.append(item.op)
            except AttributeError:
                raise TypeError(
                    "An eager tensor or variable belongs to no graph. Pass a Keras model, or build the network "
                    "under `with tf.Graph().as_default():`."
                ) from None
        else:
            raise TypeError(
                f"TensorFlowVariables() takes tf.compat.v1 tensors or ops, or a Keras model, not {type(item).__name__}."
            )
    return operations


class _Graph:
    """Ops that read and write each variable. They are added once, so the graph may be finalized afterwards."""

    def __init__(self, outputs: list[Any]) -> None:
        graphs = {operation.graph for operation in outputs}
        if len(graphs) != 1:
            raise ValueError(f"TensorFlowVariables() takes tensors or ops of one graph, not of {len(graphs)}.")
        graph = self.graph = graphs.pop()
        if graph.finalized:
            raise ValueError("The graph is finalized. Make the TensorFlowVariables before that: it adds ops.")
        tf = sys.modules["tensorflow"]
        listed = (item for key in graph.get_all_collection_keys() for item in graph.get_collection(key))
        known = {item.op: item for item in listed if isinstance(item, tf.Variable)}
        needed = _ancestors(outputs)
        # In order of creation, which is the same in two graphs that were built by the same code.
        found = [op for op in graph.get_operations() if op.type in _VARIABLE_OPS and op in needed]
        self.variables: dict[str, Any] = {op.name: known.get(op, op.outputs[0]) for op in found}
        self.reads: dict[str, Any] = {}
        self.feeds: dict[str, Any] = {}
        self.writes: dict[str, Any] = {}
        with graph.as_default(), graph.control_dependencies(None), graph.name_scope("nbparallel/"):
            for op in found:
                with graph.colocate_with(op, ignore_existing=True):
                    self._add_access(tf, op)

    def _add_access(self, tf: Any, op: Any) -> None:
        handle, dtype = op.outputs[0], op.get_attr("dtype")
        feed = self.feeds[op.name] = tf.compat.v1.placeholder(dtype)
        if op.type == "VarHandleOp":
            self.reads[op.name] = tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype)
            self.reads[op.name].set_shape(op.get_attr("shape"))
            self.writes[op.name] = tf.raw_ops.AssignVariableOp(resource=handle, value=feed)
        else:
            self.reads[op.name] = handle
            self.writes[op.name] = tf.raw_ops.Assign(ref=handle, value=feed, validate_shape=False).op


def _ancestors(outputs: list[Any]) -> set[Any]:
    seen, pending = set(outputs), list(outputs)
    while pending:
        op = pending.pop()
        earlier = {*(tensor.op for tensor in op.inputs), *op.control_inputs} - seen
        seen |= earlier
        pending += earlier
    return seen


def _keras_variables(model: Any) -> dict[str, Any]:
    """By path. Keras numbers unnamed layers across the process, so those are counted afresh in each model."""
    if not model.built:
        raise ValueError(f"The model {model.name!r} has no weights yet. Build it, or call it once, first.")
    classes = {"variable", *(type(layer).__name__.lower().replace("_", "") for layer in model._flatten_layers())}
    numbered: dict[str, list[str]] = {}

    def renumbered(part: str) -> str:
        stem = re.sub(r"_\d+$", "", part)
        if stem.replace("_", "") not in classes:
            return part
        namesakes = numbered.setdefault(stem, [])
        if part not in namesakes:
            namesakes.append(part)
        return f"{stem}_{namesakes.index(part)}" if namesakes.index(part) else stem

    variables: dict[str, Any] = {}
    for variable in model.weights:
        name = path = "/".join(map(renumbered, variable.path.split("/")))
        copies = 0
        while name in variables:  # nested models may repeat a path
            copies += 1
            name = f"{path}:{copies}"
        variables[name] = variable
    return variables
