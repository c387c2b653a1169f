"""The coordinator's live page, as Chromium shows it and as plain HTTP finds it."""

import http.client
import json
from urllib.parse import urlsplit

import pytest
from browser import MARKUP
from conftest import FEATURES, QUICK, Cluster, houses

OBJECTIVE = "The objective"


@pytest.fixture
def cluster(tmp_path):
    """It has no worker yet, so a job stays as it is until a test starts one."""
    started = Cluster(tmp_path / "state", workers=0, live="127.0.0.1:0")
    yield started
    started.stop()


@pytest.fixture
def admin(cli, cluster):
    return lambda *arguments: cli(*arguments, "--connect", cluster.connection).stdout.strip()


@pytest.fixture
def submit(cli, cluster, tmp_path):
    def run(connection=cluster.connection, label="sold", iterations=2):
        table = houses(300)[[*FEATURES, "sold"]].rename(columns={"sold": label})
        table.to_csv(tmp_path / "train.csv", index=False)
        spec = {**QUICK, "label": label, "iterations": iterations}
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        return cli("submit", "train.csv", "--spec", "spec.json", "--connect", connection).stdout[
            :-1
        ]

    return run


def token_in(connection):
    return json.loads(connection.read_text())["token"]


def link(cluster, connection=None):
    return f"{cluster.url}#token={token_in(connection or cluster.connection)}"


def ask(cluster, path, token=None, method="GET"):
    connection = http.client.HTTPConnection(urlsplit(cluster.url).netloc, timeout=60)
    connection.request(method, path, headers={"Authorization": f"Bearer {token}"} if token else {})
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    connection.close()
    return response


def test_the_page_changes_as_a_job_runs(admin, browser, cluster, submit):
    browser.open(link(cluster))
    browser.wait_for("There is no job yet")
    assert "No worker is connected" in browser.text("#workers")
    job = submit()
    browser.wait_for("No model yet", "#job")
    assert "queued" in browser.text("#jobs")

    cluster.start_worker()
    browser.wait_for("finished", "#job")
    browser.wait_for("1 worker", "#workers")
    assert len(browser.plots()) == 2
    assert len(browser.points(OBJECTIVE)) == 2

    admin("resume", job, "--iterations", 3)
    browser.wait(lambda: len(browser.points(OBJECTIVE)) == 5)
    assert browser.errors() == []
    assert all(url.startswith(cluster.url) for url in browser.requests())
    browser.resize(360)
    browser.wait(lambda: not browser.scrolls_sideways())


def test_a_long_job_is_shown_whole(admin, browser, cli, cluster, tmp_path):
    houses(60)[["rooms", "price"]].to_csv(tmp_path / "train.csv", index=False)
    builders = {"stump": {"boosted_trees": {"depth": 1, "rounds": 1}}}
    spec = {"label": "price", "folds": 1, "iterations": 300, "strategies": ["solo"]}
    spec["generator"] = {"pool": {"builders": builders}}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    cluster.start_worker()
    job = admin("submit", "train.csv", "--spec", "spec.json")
    admin("wait", job)
    admin("download", job, "--out", "m.accrete")
    iterations = json.loads(cli("inspect", "m.accrete", "--json").stdout)["iterations"]
    winners = [next(one for one in each["candidates"] if one["included"]) for each in iterations]

    first = json.loads(ask(cluster, f"/api/jobs/{job}", token_in(cluster.connection)).text)
    assert len(first["iterations"]) < len(winners)
    browser.open(link(cluster))
    browser.wait_for("finished", "#job")
    browser.wait(lambda: len(browser.points(OBJECTIVE)) >= len(winners))
    assert browser.points(OBJECTIVE) == [winner["objective"] for winner in winners]
    (member,) = winners[-1]["members"]
    assert browser.text("#job table td bdi") == member["name"]
    assert browser.text("#job .gauge") == f"{member['weight']:.3f}"
    browser.find("#job button:not([hidden])")[0].click()
    assert len(browser.find("#job tbody tr")) == len(iterations)


def test_a_token_leaves_the_address_and_stays_for_the_tab(browser, cluster):
    browser.open(link(cluster))
    browser.wait_for("Sign out")
    assert browser.driver.current_url == cluster.url
    browser.driver.refresh()
    browser.wait_for("There is no job yet")
    token = token_in(cluster.connection)
    assert not any(token in url for url in browser.requests())
    assert token not in cluster.log.read_text()

    browser.find(".user button")[0].click()
    browser.driver.refresh()
    browser.wait_for("Sign in")


def test_the_form_takes_a_file_or_a_token_and_says_what_is_wrong(browser, cluster):
    def paste(text):
        browser.find("[type=password]")[0].clear()
        browser.find("[type=password]")[0].send_keys(text + "\n")

    browser.open(cluster.url)
    assert browser.errors() == []
    paste("nö token")
    browser.wait_for("neither a token nor")
    paste("0" * 64)
    browser.wait_for("not one of its own")
    paste(token_in(cluster.state / "worker.json"))
    browser.wait_for("has the role worker")
    browser.find("[type=file]")[0].send_keys(str(cluster.connection))
    browser.wait_for("There is no job yet")


def test_users_see_only_their_own_jobs_until_they_are_revoked(
    admin, browser, cluster, submit, tmp_path
):
    for user in ("ada", "bob"):
        admin("token", "create", user)
    own, other = submit(tmp_path / "ada.json"), submit(tmp_path / "bob.json", label="secret")
    browser.open(link(cluster))
    browser.wait_for(other, "#jobs")
    assert own in browser.text("#jobs")

    browser.open(link(cluster, tmp_path / "ada.json"))
    browser.wait_for("ada", ".user")
    browser.wait_for(own, "#job")
    assert other not in browser.text()
    browser.open(f"{cluster.url}#job={other}")
    browser.wait_for("You have no such job")
    assert "secret" not in browser.text()

    admin("token", "revoke", "ada")
    browser.wait_for("revoked")
    assert own not in browser.text()


def test_all_data_needs_a_users_token(admin, cluster, submit, tmp_path):
    job = submit()
    admin("token", "create", "eye", "--role", "monitor")
    token = token_in(cluster.connection)
    for path in ("/api/overview", f"/api/jobs/{job}"):
        assert job in ask(cluster, path, token).text
        assert ask(cluster, path).status == 401
        assert ask(cluster, f"{path}?token={token}").status == 401
        assert ask(cluster, path, token[::-1]).status == 401
        assert ask(cluster, path, token_in(tmp_path / "eye.json")).status == 403
        assert ask(cluster, path, token, method="DELETE").status == 405
    assert ask(cluster, f"/api/jobs/{job}?first=-1", token).status == 400
    assert ask(cluster, "/api/jobs/%ff", token).status == 404

    page = ask(cluster, "/")
    assert job not in page.text
    assert page.getheader("Content-Security-Policy") == "frame-ancestors 'none'"
    assert ask(cluster, "/api/overview", token).getheader("Access-Control-Allow-Origin") is None


def test_markup_in_a_jobs_name_stays_text(browser, cluster, submit):
    submit(label=MARKUP)
    cluster.start_worker()
    browser.open(link(cluster))
    browser.wait_for("finished", "#job")
    assert MARKUP in browser.text("#jobs")
    assert MARKUP in browser.text("#job")
    assert browser.find("img") == []
    assert browser.errors() == []


def test_the_page_outlasts_its_coordinator(browser, cluster, submit):
    job = submit()
    browser.open(link(cluster))
    browser.wait_for(job, "#job")
    cluster.kill_coordinator()
    browser.wait_for("does not answer")
    assert job in browser.text("#jobs")
    cluster.start_coordinator()
    cluster.start_worker()
    browser.wait_for("finished", "#job")
    assert "does not answer" not in browser.text()


def test_any_other_address_speaks_only_tls(browser, tmp_path):
    # Only 127.0.0.1 counts as loopback, so this stays on the machine and still needs TLS.
    cluster = Cluster(tmp_path / "state", workers=0, live="127.0.0.2:0")
    try:
        assert cluster.url.startswith("https://")
        with pytest.raises((ConnectionError, http.client.BadStatusLine)):
            ask(cluster, "/")
        browser.open(link(cluster))
        browser.wait_for("There is no job yet")
    finally:
        cluster.stop()


def test_a_port_that_is_taken_is_named(cli, cluster):
    flags = ["--listen", "127.0.0.1:0", "--live", cluster.live]
    refused = cli("coordinator", "--state", "other", *flags, status=1)
    assert f"--live: cannot listen on {cluster.live}" in refused.stderr
