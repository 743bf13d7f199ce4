"""What this machine has: usable CPUs, memory and GPUs."""
