"""Keeping what cells show, since a page forgets where late output belongs.

Output is tied to its request's message id. A page loses that when it reloads, or when the cell is cut and pasted.
So the kernel keeps a *transcript* of each cell that has background work: the outputs that a page would have if it
had heard everything. `%nbparallel show` replays one. They are also written to the *shelf*, a folder beside the
kernel's connection file, where the Jupyter server reads them for our extension, however busy the kernel is.

An output that is only true while this kernel lives, such as "running · 4 s", has a *mark* in its metadata. The
mark says what to show in its place once the kernel has ended, since a killed kernel can say nothing itself.
`labextension/src/cells/` is the other side.
"""
