"""ZeroMQ sockets that never drop a message."""

from __future__ import annotations

import zmq

Socket = zmq.Socket[bytes]


def unbounded(context: zmq.Context[Socket], kind: int) -> Socket:
    socket = context.socket(kind)
    socket.sndhwm = socket.rcvhwm = socket.linger = 0
    return socket


def connect(context: zmq.Context[Socket], address: str, identity: bytes) -> Socket:
    """The hub can send to it once the greeting has arrived. Nothing else goes the other way."""
    socket = unbounded(context, zmq.DEALER)
    socket.routing_id = identity
    socket.connect(address)
    socket.send(b"")
    return socket
