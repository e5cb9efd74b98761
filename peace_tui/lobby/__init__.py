"""State shared between a server's visitors: two-player tables, the daily deal and its leaderboard.

A visitor's process runs a `client.LobbyClient`, whose only input is the `protocol` messages on its
own socket. In the front end, `lobby.Lobby` routes a move to a `shared_table.SharedTable`, which has
`seats`, a `clock` and a game runner. The `publisher` saves a `snapshot` of the table, and only then
adds the engine's events to the table's `feed`. Each `client_connection` reads that feed, masked for
its seat.
"""
