"""`--tensorboard`, `--trace` and `status --watch`."""

import fcntl
import json
import os
import pty
import re
import signal
import struct
import subprocess
import termios
import time
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from conftest import FEATURES, houses
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
from tensorboard.plugin_util import markdown_to_safe_html

from accrete._process import find_program

ENSEMBLE = "adanet/adanet_weighted_ensemble"
FOLDS = 2
BUILDERS = {
    "net": {"net": {"hidden": [8], "epochs": 30, "batch_size": 32}},
    "trees": {"boosted_trees": {"depth": 3, "rounds": 20, "learning_rate": 0.3}},
    "a-_b_": {"extra_trees": {"trees": 10}},
}
SEARCH = ["houses.csv", "--label", "sold", "--spec", "spec.json"]
RECORD = ["--tensorboard", "logs", "--trace", "trace.json"]


def write_spec(folder, builders):
    spec = {"folds": FOLDS, "generator": {"pool": {"builders": builders}}}
    (folder / "spec.json").write_text(json.dumps(spec))


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    houses(400)[[*FEATURES, "sold"]].to_csv(tmp_path / "houses.csv", index=False)
    write_spec(tmp_path, BUILDERS)


@pytest.fixture
def connected(cluster, monkeypatch):
    monkeypatch.setenv("ACCRETE_CONNECT", str(cluster.connection))
    return cluster


@pytest.fixture
def start(tmp_path):
    """Starts the program in the test's folder, and sees that it ends with the test."""
    started = []

    def run(*arguments, stdout=subprocess.PIPE):
        command = [find_program()[0], *arguments]
        started.append(
            subprocess.Popen(
                command, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, text=True
            )
        )
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def submit(cli, iterations):
    return cli("submit", *SEARCH, "--iterations", iterations).stdout.strip()


class Board:
    """A folder as TensorBoard reads it."""

    def __init__(self, folder):
        everything = dict.fromkeys(["scalars", "histograms", "tensors"], 0)
        self.events = EventMultiplexer(size_guidance=everything)
        self.events.AddRunsFromDirectory(str(folder)).Reload()
        self.runs = self.events.Runs()

    def has(self, run, tag):
        return run in self.runs and tag in self.runs[run]["scalars"]

    def curve(self, run, tag):
        points = self.events.Scalars(run, tag)
        assert all(before.step < after.step for before, after in pairwise(points))
        return {point.step: point.value for point in points}

    def at(self, step, run, tag):
        return pytest.approx(self.curve(run, tag)[step], rel=1e-6, abs=1e-9)

    def architecture(self, step, run):
        tag = "architecture/adanet/ensembles"
        assert self.events.SummaryMetadata(run, tag).plugin_data.plugin_name == "text"
        (event,) = [event for event in self.events.Tensors(run, tag) if event.step == step]
        return markdown_to_safe_html(event.tensor_proto.string_val[0])


def check_evaluation(board, step, run, evaluation):
    assert evaluation["loss"] == board.at(step, run, "loss")
    assert evaluation["scores"]
    for score in evaluation["scores"]:
        assert score["value"] == board.at(step, run, score["metric"])


def check_candidate(board, step, candidate):
    run = f"ensemble/{candidate['name']}"
    assert candidate["objective"] == board.at(step, run, f"adanet_loss/{ENSEMBLE}")
    assert candidate["penalty"] == board.at(step, run, f"complexity_regularization/{ENSEMBLE}")
    norms = np.abs([member["weight"] for member in candidate["members"]])
    for place, norm in enumerate(norms):
        member = f"{ENSEMBLE}/subnetwork_{place}"
        assert norm == board.at(step, run, f"mixture_weight_norms/{member}")
        assert norm / norms.sum() == board.at(step, run, f"mixture_weight_fractions/{member}")
    histograms = board.events.Histograms(run, f"mixture_weights/{ENSEMBLE}")
    (histogram,) = [event.histogram_value for event in histograms if event.step == step]
    assert (histogram.min, histogram.max) == pytest.approx((norms.min(), norms.max()))
    assert np.cumsum(histogram.bucket).tolist() == [
        (norms <= limit).sum() for limit in histogram.bucket_limit
    ]
    check_evaluation(board, step, f"{run}/eval", candidate["evaluation"])
    names = " | ".join(member["name"] for member in candidate["members"])
    assert board.architecture(step, f"{run}/eval") == f"<p><code>| {names} |</code></p>"


def check_reports(board, iterations):
    for step, iteration in enumerate(iterations):
        for report in iteration["subnetworks"]:
            if not report["failure"]:
                run = f"subnetwork/{report['name']}/eval"
                check_evaluation(board, step, run, report["evaluation"])
        for candidate in iteration["candidates"]:
            check_candidate(board, step, candidate)
        (winner,) = [one for one in iteration["candidates"] if one["included"]]
        check_evaluation(board, step, "eval", winner["evaluation"])
        assert winner["objective"] - winner["penalty"] == board.at(step, ".", "loss")
        assert iteration["replay_index"] == board.at(step, "eval", f"best_ensemble_index_{step}")
    steps = {step: step for step in range(len(iterations))}
    assert board.curve(".", "iteration/adanet/iteration") == steps
    assert board.curve("eval", "iteration") == steps


def check_curves(board, iteration):
    for report in iteration["subnetworks"]:
        run = f"subnetwork/{report['name']}"
        folds = [board.curve(run, f"held_out_loss/fold_{fold}") for fold in range(FOLDS)]
        assert board.curve(run, "loss") == folds[0]
        assert list(board.curve(run, "iteration_step/adanet/iteration_step")) == list(folds[0])
        assert np.mean([max(curve) for curve in folds]) <= report["steps"]
        # The report has the loss of states that were chosen without the rows that score them.
        best = np.mean([min(curve.values()) for curve in folds])
        assert best == pytest.approx(report["evaluation"]["loss"], rel=0.1)
        if "extra_trees" in report["builder"]:
            continue
        for losses in (list(curve.values()) for curve in folds):
            assert len(losses) >= 8 and min(losses) < losses[0]
        if "net" in report["builder"]:
            training = list(board.curve(run, "training_loss/fold_0").values())
            assert len(training) == len(folds[0])
            assert 0 < np.mean(training[-3:]) < training[0]


def read_lanes(path):
    """Each lane's spans by its worker's and its own name, with times in nanoseconds."""
    events = json.loads(path.read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    lanes = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            event["start"] = round(1000 * event["ts"])
            event["end"] = event["start"] + round(1000 * event["dur"])
            lanes[names[event["pid"]], names[event["tid"]]].append(event)
    return lanes


def nest(lane):
    """The outermost spans, each with those `inside` it. None may straddle another."""
    stack = [{"end": float("inf"), "start": 0, "inside": []}]
    for span in lane:
        while span["end"] > stack[-1]["end"]:
            assert span["start"] >= stack.pop()["end"]
        assert span["start"] >= stack[-1]["start"]
        stack[-1]["inside"].append(span)
        stack.append(span | {"inside": span.setdefault("inside", [])})
    return stack[0]["inside"]


def check_trace(lanes, iterations):
    outermost = [span for lane in lanes.values() for span in nest(lane)]
    assert "waiting" in [span["name"] for span in outermost]
    done = [span for span in outermost if span.get("args", {}).get("outcome") == "done"]
    phases = {task["name"]: {phase["name"] for phase in task["inside"]} for task in done}
    assert [task["name"] for task in done].count("mix") == len(iterations)
    assert phases["mix"] - {"transfer"} == {"mixing"}
    assert phases["review"] - {"transfer"} == {"reviewing"}
    for report in (report for iteration in iterations for report in iteration["subnetworks"]):
        for fold in range(report["folds"]):
            assert phases[f"{report['name']}, fold {fold}"] == {"training", "transfer"}

    net = next(task for task in done if task["name"] == "t0_net, fold 0")
    details = {span["name"]: span for phase in net["inside"] for span in phase["inside"]}
    assert set(details) == {"set-up", "step 1", "step 10", "step 100"}
    laps = [lap["name"] for lap in details["step 10"]["inside"]]
    forward = [lap.removesuffix(" forward") for lap in laps[: laps.index("loss")]]
    backward = [lap.removesuffix(" backward") for lap in laps[laps.index("loss") + 1 : -1]]
    assert len(backward) >= 2 and laps[-1] == "update"
    assert backward == [layer for layer in reversed(forward) if layer in backward]


def inspect(cli, model):
    return json.loads(cli("inspect", model, "--json").stdout)["iterations"]


def test_fit_records_the_search_and_keeps_the_models_bytes(cli, tmp_path):
    fit = ["fit", *SEARCH, "--iterations", 2, "--threads", 2]
    cli(*fit, "--out", "plain.accrete")
    cli(*fit, "--out", "recorded.accrete", *RECORD)
    assert (tmp_path / "plain.accrete").read_bytes() == (tmp_path / "recorded.accrete").read_bytes()

    iterations = inspect(cli, "recorded.accrete")
    board = Board(tmp_path / "logs")
    check_reports(board, iterations)
    check_curves(board, iterations[0])
    lanes = read_lanes(tmp_path / "trace.json")
    check_trace(lanes, iterations)
    assert {slot for _, slot in lanes} <= {"slot 0", "slot 1"}
    assert len({worker for worker, _ in lanes}) == 1


def test_wait_records_a_clusters_job_even_after_its_end(cli, connected, tmp_path):
    job = submit(cli, 2)
    cli("wait", job)
    cli("wait", job, "--tensorboard", "logs", "--trace", "logs/trace.json")
    cli("download", job, "--out", "cluster.accrete")
    cli("fit", *SEARCH, "--iterations", 2, "--out", "plain.accrete")
    assert (tmp_path / "plain.accrete").read_bytes() == (tmp_path / "cluster.accrete").read_bytes()

    iterations = inspect(cli, "cluster.accrete")
    board = Board(tmp_path / "logs")
    check_reports(board, iterations)
    check_curves(board, iterations[0])
    lanes = read_lanes(tmp_path / "logs/trace.json")
    check_trace(lanes, iterations)
    workers = json.loads(cli("status", "--json").stdout)["workers"]
    names = ["worker {id} on {host}".format(**status["worker"]) for status in workers]
    assert set(lanes) <= {(name, "slot 0") for name in names}


def test_a_curve_grows_while_it_trains_and_ctrl_c_leaves_a_trace(cli, connected, start, tmp_path):
    endless = {"rounds": 1_000_000, "patience": 1_000_000, "learning_rate": 0.0001}
    write_spec(tmp_path, {"slow": {"boosted_trees": endless}})
    job = submit(cli, 1)
    waiting = start("wait", job, *RECORD)
    while not Board(tmp_path / "logs").has("subnetwork/t0_slow", "loss"):
        assert waiting.poll() is None
        time.sleep(0.2)
    waiting.send_signal(signal.SIGINT)
    assert waiting.wait() == 1
    assert json.loads(cli("status", job, "--json").stdout)["job"]["state"] == "RUNNING"
    spans = [span for lane in read_lanes(tmp_path / "trace.json").values() for span in nest(lane)]
    assert {span["args"]["outcome"] for span in spans if span["cat"] == "task"} == {"running"}


def test_a_resumed_fit_adds_to_its_runs_and_mends_a_torn_end(cli, tmp_path):
    fit = ["fit", *SEARCH, "--state", "state", "--out", "model.accrete", "--tensorboard", "logs"]
    cli(*fit, "--iterations", 1)
    (root,) = (tmp_path / "logs").glob("*tfevents*")
    root.write_bytes(root.read_bytes()[:-3])
    cli(*fit, "--iterations", 3)
    iterations = inspect(cli, "model.accrete")
    assert len(iterations) == 3
    check_reports(Board(tmp_path / "logs"), iterations)
    check_curves(Board(tmp_path / "logs"), iterations[0])


def test_a_restarted_coordinator_still_gives_the_reports_and_says_what_is_lost(
    cli, connected, tmp_path
):
    job = submit(cli, 1)
    cli("wait", job)
    connected.crash_coordinator()
    assert "No curves or spans came for 3 subnetworks" in cli("wait", job, *RECORD).stderr
    iterations = json.loads(cli("status", job, "--json").stdout)["iterations"]
    check_reports(Board(tmp_path / "logs"), iterations)


def test_several_heads_have_a_tag_each(cli, tmp_path):
    houses(400)[[*FEATURES, "sold", "price"]].to_csv(tmp_path / "houses.csv", index=False)
    spec = {
        "folds": FOLDS,
        "heads": {"sold": "binary", "price": "regression"},
        "generator": {"pool": {"builders": {"net": BUILDERS["net"]}}},
    }
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    cli("fit", "houses.csv", "--spec", "spec.json", "--iterations", 1, "--tensorboard", "logs")
    (iteration,) = inspect(cli, "model.accrete")
    board = Board(tmp_path / "logs")
    check_curves(board, iteration)
    (winner,) = [one for one in iteration["candidates"] if one["included"]]
    scores = winner["evaluation"]["scores"]
    assert {score["head"] for score in scores} == {"sold", "price"}
    for score in scores:
        assert score["value"] == board.at(0, "eval", "{metric}/{head}".format(**score))


def test_a_folder_that_fails_on_the_way_costs_no_model(cli, tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/ensemble").touch()
    failed = cli("fit", *SEARCH, "--iterations", 2, "--out", "model.accrete", *RECORD, status=2)
    assert "logs/ensemble" in failed.stderr.splitlines()[-1]
    assert len(inspect(cli, "model.accrete")) == 2
    assert read_lanes(tmp_path / "trace.json")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--trace", "missing/trace.json"], "missing/trace.json"),
        (["--trace", "used"], "is a folder"),
        (["--trace", "houses.csv"], "would replace houses.csv"),
        (["--trace", "spec.json"], "would replace spec.json"),
        (["--trace", "model.accrete"], "the place of a model"),
        (["--trace", "./m", "--out", "m"], "in the way of m"),
        (["--trace", "h.csv", "--held-out", "h.csv"], "in the way of h.csv"),
        (["--trace", "t", "--tensorboard", "t"], "in the way of t"),
        (["--tensorboard", "m", "--out", "m"], "in the way of m"),
        (["--tensorboard", "houses.csv/logs"], "not a folder"),
        (["--tensorboard", "used"], "another job"),
    ],
)
def test_a_bad_place_is_refused_before_the_search(cli, tmp_path, flags, words):
    (tmp_path / "used").mkdir()
    (tmp_path / "used/events.out.tfevents.1.host").touch()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    (line,) = cli("fit", *SEARCH, "--iterations", 1, *flags, status=2).stderr.splitlines()
    assert words in line
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_another_user_gets_nothing_of_a_job(cli, connected, start, tmp_path):
    job = submit(cli, 1)
    cli("token", "create", "eve", "--out", "eve.json")
    cli("wait", job, "--connect", "eve.json", *RECORD, status=2)
    assert not (tmp_path / "logs").exists() and not (tmp_path / "trace.json").exists()
    assert not cli("status", job, "--watch", "--connect", "eve.json", status=2).stdout
    watching = start("status", "--watch", "--json", "--connect", "eve.json")
    assert json.loads(watching.stdout.readline())["jobs"] == []


def test_watching_a_job_in_a_pipe_ends_with_it(cli, connected):
    job = submit(cli, 3)
    documents = [
        json.loads(line) for line in cli("status", job, "--watch", "--json").stdout.splitlines()
    ]
    whole = json.loads(cli("status", job, "--json").stdout)
    assert documents[-1]["job"] == whole["job"]
    assert [one for each in documents for one in each["iterations"]] == whole["iterations"]

    text = cli("status", job, "--watch").stdout
    assert re.findall(r"^iteration (\d)", text, re.MULTILINE) == ["0", "1", "2"]
    assert "finished" in text and "\x1b" not in text


def test_watching_rides_out_a_restart_and_ends_cleanly(cli, connected, start):
    job = submit(cli, 1000)
    of_all = start("status", "--watch", "--json")
    of_job = start("status", job, "--watch", "--json")
    interrupted = start("status", job, "--watch")
    documents = [json.loads(of_job.stdout.readline())]
    assert of_all.stdout.readline() and interrupted.stdout.readline()
    connected.crash_coordinator()
    interrupted.send_signal(signal.SIGINT)
    assert interrupted.wait() == 0

    while start("cancel", job).wait() != 0:
        assert connected.coordinator.poll() is None
    documents += map(json.loads, of_job.stdout)
    assert of_job.wait() == 0
    seen = [report["iteration"] for each in documents for report in each["iterations"]]
    assert seen == list(range(documents[-1]["job"]["iterations"]))
    assert any(json.loads(line)["jobs"][0]["state"] == "CANCELLED" for line in of_all.stdout)
    of_all.send_signal(signal.SIGINT)
    assert of_all.wait() == 0


def test_a_terminal_is_redrawn_within_its_window_whatever_a_label_holds(
    cli, connected, start, tmp_path, monkeypatch
):
    rows, columns = 8, 70
    label = "\x1b[2J\x9b2J"
    table = houses(400)[[*FEATURES, "sold"]].rename(columns={"sold": label})
    table.to_csv(tmp_path / "houses.csv", index=False)
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    watching = start("status", "--watch", stdout=theirs)
    os.close(theirs)

    def read_until(words):
        text = b""
        while not (words in text and text.endswith(b"\x1b[?7h")):
            text += os.read(ours, 1 << 16)
        return text.decode()

    shown = read_until(b"no jobs yet")
    search = ["houses.csv", "--label", label, "--spec", "spec.json", "--iterations", 1]
    for _ in range(3):
        cli("submit", *search)
    shown += read_until(b"Not shown: 2 ended jobs")
    watching.send_signal(signal.SIGINT)
    assert watching.wait() == 0
    os.close(ours)

    frames = re.findall(r"(?:\x1b\[(\d+)A)?\r\x1b\[J\x1b\[\?7l([^\x1b\x9b]*)\x1b\[\?7h", shown)
    assert len(frames) == shown.count("\x1b[J") >= 2
    pictures = [picture.splitlines() for _, picture in frames]
    assert [int(back) for back, _ in frames[1:]] == [len(lines) for lines in pictures[:-1]]
    assert all(len(lines) < rows and max(map(len, lines)) <= columns for lines in pictures)
    assert r"\x1b[2J\xc2\x9b" in shown
