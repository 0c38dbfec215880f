"""The stored format that only the server reads."""


def test_newer_saved_connections_are_refused_and_kept(served, samovar):
    newer = '{"version": 2, "connections": {}}'
    samovar.write(".samovar/connections.json", newer)
    answer = served.call("PUT", "connections/c", 500, url="sqlite:c.sqlite")
    assert "newer Samovar" in answer["error"]
    assert samovar.read(".samovar/connections.json") == newer
