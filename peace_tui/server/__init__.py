"""`peace serve`: an SSH front end that runs one child process per visitor.

`listener` accepts each `connection`, and each channel on a connection is an `ssh_session`. The
session parses its `ssh_command`, takes a visitor slot, and starts a `child_supervisor`, which forks
a `process` that runs the code in `child`. Input reaches that process through `streams`, and its
output is relayed to the client's `channel`.
"""
