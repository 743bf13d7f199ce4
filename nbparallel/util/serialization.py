"""Custom serializers, under Ray's names."""

from .._api.serialization import deregister_custom_serializer as deregister_serializer
from .._api.serialization import register_custom_serializer as register_serializer

__all__ = ["deregister_serializer", "register_serializer"]
