"""Our engines behind interfaces that people already use."""
