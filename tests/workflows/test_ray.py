import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from helpers import CLASSIC, REID, query, reid_process, write_people
from reid_plugins import Cluster, Gallery
from reid_plugins.workflows.cluster import quiet_home
from servers import free_port
from videos import crossing, feed

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="the extra `ray` is not installed")
CLUSTER = """
import sys
from ray.cluster_utils import Cluster

cluster, own = Cluster(), {"num_cpus": 1, "node_ip_address": "127.0.0.1"}
head = cluster.add_node(include_dashboard=False, **own)
nodes = [head, cluster.add_node(**own)]
print(cluster.address, *(node.all_processes["raylet"][0].process.pid for node in nodes), flush=True)
sys.stdin.read()
cluster.shutdown()
"""
ALL = """select name, digest, camera, source, time, seconds, cue, quality, t.data, k.data
    from people p join observations o on person_id = p.id join kept k on k.observation_id = o.id
    join templates t on t.observation_id = o.id order by o.id, cue"""


@pytest.fixture(scope="module")
def two_nodes():
    """Its address, the environment to join it in, and the nodes' processes."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        quiet |= {
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": folder,
        }
        for name, value in quiet.items():
            patch.setenv(name, value)
        environment = os.environ | quiet_home(Path(folder))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [sys.executable, "-c", CLUSTER]
        with subprocess.Popen(command, env=environment, **pipes) as cluster:
            address, *nodes = cluster.stdout.readline().split()
            yield address, environment, nodes


def workers_of(node):
    listed = subprocess.run(["pgrep", "-P", node, "-f", "ray::_run"], capture_output=True)
    return list(map(int, listed.stdout.split()))


def test_workers_on_one_machine_enroll_what_one_process_does(people):
    Path(people, "person-3", "broken.png").write_bytes(b"no")
    for gallery, options in (("one.db", ()), ("two.db", ("--workers", 2))):
        done = reid_process("enroll", people, "-g", gallery, "--time", 1.7e9, *options)
        assert (done.returncode, done.stderr.count("error: ")) == (1, 1), done.stderr
        assert "people/person-3/broken.png: not a JPEG" in done.stderr
    assert query(ALL, "two.db") == query(ALL, "one.db")


def test_killed_workers_and_a_killed_run_lose_and_double_nothing(two_nodes):
    address, environment, nodes = two_nodes
    write_people(Path("people"), 300, views=4)
    command = [*REID, "enroll", "people", "--time", "1700000000"]
    subprocess.run([*command, "-g", "one.db"], check=True)
    Gallery("two.db").close()
    command += ["-g", "two.db", "--ray", address]
    first = subprocess.Popen(command, env=environment)
    while first.poll() is None and not query("select 1 from people", "two.db"):
        time.sleep(0.02)
    first.kill()
    first.wait()
    assert 0 < query("select count(*) from observations", "two.db")[0][0] < 1200
    while any(map(workers_of, nodes)):
        time.sleep(0.1)
    second, spared = subprocess.Popen(command, env=environment), list(nodes)
    while second.poll() is None and spared:
        for node in list(spared):
            for worker in workers_of(node):
                os.kill(worker, signal.SIGKILL)
                spared.remove(node)
        time.sleep(0.02)
    assert (second.wait(), spared) == (0, [])
    assert query(ALL, "two.db") == query(ALL, "one.db")


def test_an_archive_of_video_gives_the_same_and_resumes(two_nodes, caplog):
    address, _, nodes = two_nodes
    feeds = [
        feed("yard", 8, crossing(31, 0, 5), crossing(32, 1, 105), time=1.7e9 + 300),
        feed("door", 30, crossing(30, 0, 5), crossing(31, 1, 105), crossing(33, 22), time=1.7e9),
        feed("hall", 7, crossing(34, 0), time=1.7e9 + 2, mot="hall.mot"),
    ]
    with Gallery("one.db", CLASSIC) as one:
        expected, tracks = list(one.watch(*feeds)), Path("hall.mot").read_text()
    Path("hall.mot").unlink()
    with Cluster(address=address) as cluster, Gallery("two.db", CLASSIC) as two:
        events = []
        for event in two.watch(*feeds, cluster=cluster):
            for worker in [] if events else [w for node in nodes for w in workers_of(node)]:
                os.kill(worker, signal.SIGKILL)
            events.append(event)
        assert events == expected
        assert (query(ALL, "two.db"), Path("hall.mot").read_text()) == (
            query(ALL, "one.db"),
            tracks,
        )
        with Gallery("three.db", CLASSIC) as three:
            stop = threading.Event()
            for event in three.watch(*feeds, cluster=cluster, stop=stop):
                if event.camera == "yard":
                    stop.set()
            assert {each.camera for each in three.watch(*feeds, cluster=cluster)} == {"yard"}
    assert "2 recording(s) finished before" in caplog.text
    assert query(ALL, "three.db") == query(ALL, "one.db")


def test_an_absent_cluster_is_an_error_at_once(people):
    done = reid_process("enroll", people, "--ray", f"127.0.0.1:{free_port()}", timeout=30)
    assert (done.returncode, "no Ray cluster at" in done.stderr) == (1, True)
