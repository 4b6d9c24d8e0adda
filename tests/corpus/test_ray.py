"""How a local Ray is started, seen by a stand-in. test_cluster.py runs the real one."""

import os
import sys
from types import SimpleNamespace

import pytest

from toksmith.corpus._build import ray as _ray


@pytest.fixture
def ray(monkeypatch):
    class Node:
        def start_api_server(self, **_):
            return "started"

    def init(*_, **__):
        made.seen = Node().start_api_server(), os.environ["RAY_USAGE_STATS_ENABLED"]
        os.environ["SET_BY_RAY"] = "1"

    made = SimpleNamespace(
        Node=Node, seen=None, init=init, is_initialized=lambda: False, shutdown=lambda: None
    )
    for name in "ray", "ray._private.node":
        monkeypatch.setitem(sys.modules, name, made)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    return made


def test_a_local_ray_has_no_api_server_or_statistics_and_leaves_nothing_changed(ray):
    before = dict(os.environ)
    with _ray._connected("local", 1, ()):
        assert ray.seen == (None, "0")
    assert ray.Node().start_api_server() == "started"
    assert os.environ == before


def test_a_ray_whose_api_server_cannot_be_left_out_is_not_started(ray):
    del ray.Node.start_api_server
    with pytest.raises(AttributeError), _ray._connected("local", 1, ()):
        pass
    assert ray.seen is None
    assert "SET_BY_RAY" not in os.environ
