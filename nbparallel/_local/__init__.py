"""The runtime for one machine: a hub, its engines, and a store in shared memory."""
