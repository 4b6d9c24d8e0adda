"""Ray and S3, both on loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from corpus_samples import contents, expected, make_texts, read_back, small_tokenizer, write_jsonl

pytestmark = pytest.mark.cluster

TOK = small_tokenizer()
TEXTS = make_texts(2000)
COMMAND = [sys.executable, "-m", "toksmith", "corpus"]
BUILD = [*COMMAND, "build", "-t", "tok.toksmith", "--shard-size", "20KB"]


@pytest.fixture(autouse=True)
def _kept_to_this_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TOK.save("tok.toksmith")
    write_jsonl("in.jsonl", TEXTS)
    for name in [name for name in os.environ if name.startswith(("AWS_", "RAY_"))]:
        monkeypatch.delenv(name)
    settings = {
        "HOME": str(tmp_path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # or Ray swaps 127.0.0.1 for the outer address
        "RAY_TMPDIR": tempfile.mkdtemp(),  # a socket's path must be short
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    yield
    shutil.rmtree(settings["RAY_TMPDIR"], ignore_errors=True)


def run(*command, status=0):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result.stderr


NODE = {"include_dashboard": False, "node_ip_address": "127.0.0.1", "object_store_memory": 80 << 20}


@pytest.fixture
def cluster(monkeypatch):
    """A head with no CPUs, so that every task runs on another node."""
    from ray._private import ray_constants
    from ray.cluster_utils import Cluster

    assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before it was kept to loopback"
    # It would call the clouds' metadata addresses and Ray's makers, even with statistics off.
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    made = Cluster(initialize_head=True, head_node_args=NODE | {"num_cpus": 0})
    yield made
    made.shutdown()


def test_a_cluster_that_loses_a_node_writes_the_bytes_of_a_local_run(cluster):
    arguments = [*BUILD, "--validation", "0.1", "--shard-size", "5KB", "in.jsonl", "-o"]
    run(*arguments, "local")
    node = cluster.add_node(num_cpus=1, **NODE)
    with subprocess.Popen([*arguments, "out", "--ray", cluster.address]) as build:
        try:
            while build.poll() is None and not Path("out/train-00003.ids.npy").exists():
                time.sleep(0.005)
            cluster.remove_node(node, allow_graceful=False)
            assert len(list(Path("out").glob("train-*"))) < len(list(Path("local").glob("train-*")))
            cluster.add_node(num_cpus=1, **NODE)
            assert build.wait(600) == 0
        finally:
            build.kill()
    assert contents("out") == contents("local")

    words = [*COMMAND, "build", "--count-words", "--shard-size", "200KB", "in.jsonl", "-o"]
    run(*words, "local words")
    run(*words, "words", "--ray", cluster.address)
    assert contents("words") == contents("local words")


def test_a_bad_record_on_local_ray_is_named_as_it_is_on_threads():
    Path("bad.jsonl").write_text('{"text": "a"}\n{"body": "b"}\n')
    arguments = [*BUILD, "-o", "out", "--threads", "1", "bad.jsonl"]
    message = run(*arguments, "--ray", "local", status=2)
    assert "bad.jsonl, line 2: no field 'text'" in message
    assert run(*arguments, status=2) in message


@pytest.fixture
def s3(monkeypatch):
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", address)
    files = s3fs.S3FileSystem(endpoint_url=address, use_listings_cache=False)
    files.mkdir("bucket")
    files.put_file("in.jsonl", "bucket/text/in.jsonl")
    yield files
    files.rm("bucket", recursive=True)
    server.stop()


@pytest.mark.parametrize(("format", "how"), [("megatron", ["--ray", "local"]), ("nanogpt", [])])
def test_a_corpus_goes_from_s3_to_s3_and_resumes_there(s3, format, how):
    s3.pipe_file("bucket/text/last.jsonl", b"a bad record")
    arguments = [*BUILD, "--format", format, "--shard-size", "200KB", "--threads", "1"]
    arguments += ["s3://bucket/text", "-o"]
    assert "last.jsonl, line 1" in run(*arguments, "s3://bucket/ids", status=2)
    assert s3.exists("bucket/ids/toksmith-unfinished/done-00000.json")
    run(*arguments, "s3://bucket/ids", "--skip-bad", *how)
    run(*COMMAND, "verify", "s3://bucket/ids")
    run(*arguments, "local", "--skip-bad")
    s3.get("bucket/ids", "fetched", recursive=True)
    assert contents("fetched") == contents("local")
    assert read_back("fetched") == expected(TOK, TEXTS)


def test_a_lease_on_s3_keeps_other_runs_out_until_it_lapses(s3):
    arguments = [*BUILD, "--shard-size", "1MB", "in.jsonl", "-o", "s3://bucket/ids"]
    s3.pipe_file("bucket/ids/toksmith-unfinished/lock", b"%d" % (time.time() + 600))
    assert "another run is writing" in run(*arguments, status=2)
    s3.pipe_file("bucket/ids/toksmith-unfinished/lock", b"%d" % (time.time() - 61))
    run(*arguments)
    assert not s3.exists("bucket/ids/toksmith-unfinished")


def test_a_missing_bucket_is_named(s3):
    assert "can't write to s3://none/ids" in run(
        *BUILD, "in.jsonl", "-o", "s3://none/ids", status=2
    )
