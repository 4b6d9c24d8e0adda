"""How a local Ray is started, seen by a stand-in. test_cluster.py runs the real one."""

import os
import sys
from types import SimpleNamespace

import pytest

from toksmith import UnsupportedError
from toksmith.corpus._build.ray import _connected


@pytest.fixture
def ray(monkeypatch):
    class Node:
        def start_api_server(self, **_):
            return "started"

        def start_head_processes(self):
            return self.start_api_server()

    def init(*_, **__):
        made.seen = Node().start_head_processes(), os.environ["RAY_USAGE_STATS_ENABLED"]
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
    with _connected("local", 1, ()):
        assert ray.seen == (None, "0")
    assert ray.Node().start_api_server() == "started"
    assert os.environ == before


def bypassing(self):
    return self.services.start_api_server()


def renamed(self):
    return self.start_dashboard()


@pytest.mark.parametrize(
    "change",
    [
        lambda ray: delattr(ray, "Node"),
        lambda ray: delattr(ray.Node, "start_api_server"),
        lambda ray: delattr(ray.Node, "start_head_processes"),
        lambda ray: setattr(ray.Node, "start_head_processes", bypassing),
        lambda ray: setattr(ray.Node, "start_head_processes", renamed),
    ],
)
def test_a_ray_whose_api_server_cannot_be_left_out_is_not_started(ray, change):
    change(ray)
    with pytest.raises(UnsupportedError, match="Leave out --ray"), _connected("local", 1, ()):
        pass
    assert ray.seen is None
    assert "SET_BY_RAY" not in os.environ


def test_a_ray_that_started_in_another_way_is_shut_down_and_given_no_task(ray):
    events = []
    ray.init = lambda *_, **__: events.append("init")
    ray.shutdown = lambda: events.append("shutdown")
    with pytest.raises(UnsupportedError), _connected("local", 1, ()):
        events.append("task")
    assert events == ["init", "shutdown"]
    assert ray.Node().start_api_server() == "started"
