"""The public functions and classes. They know only the `Runtime` protocol."""
