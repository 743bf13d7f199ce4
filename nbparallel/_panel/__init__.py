"""The three hosts of the panel: the sidebar, the inline widget and the plain page."""
