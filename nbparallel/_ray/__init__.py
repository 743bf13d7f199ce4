"""The runtime on an existing Ray cluster. Ray schedules and moves the data; this adds the notebook."""
