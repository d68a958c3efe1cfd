from unittest.mock import Mock

from traitlets.utils.importstring import import_item

from aco.cli.server import NODELAY_OPTION, NoDelayConnection


def test_connection_sets_tcp_nodelay(monkeypatch):
    handler = Mock()
    monkeypatch.setattr(NoDelayConnection.__base__, "connect", lambda _: "connected")
    connection = NoDelayConnection.__new__(NoDelayConnection)
    monkeypatch.setattr(NoDelayConnection, "websocket_handler", handler)
    assert connection.connect() == "connected"
    handler.set_nodelay.assert_called_once_with(True)


def test_nodelay_option_names_connection_class():
    assert import_item(NODELAY_OPTION.partition("=")[2]) is NoDelayConnection
