"""ZeroMQ sockets that never drop a message."""

from __future__ import annotations

import zmq

from . import wire

Socket = zmq.Socket[bytes]


def unbounded(context: zmq.Context[Socket], kind: int) -> Socket:
    socket = context.socket(kind)
    socket.sndhwm = socket.rcvhwm = socket.linger = 0
    return socket


def connect(context: zmq.Context[Socket], address: str, identity: bytes) -> Socket:
    socket = unbounded(context, zmq.DEALER)
    socket.routing_id = identity
    socket.connect(address)
    socket.send(wire.encode(wire.Envelope(0, [], wire.Hello())))
    return socket
