"""A reviewer's walk through the real MLflow UI, in Chromium. Screenshots go to pytest's temporary folder."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import takewhile

import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright: run `make test-browser`")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("browser")


@pytest.fixture(scope="module")
def results(folder, automlk_command):
    done = automlk_command(folder, "search", "--dataset", "chembl", "--track", "both", "--trials", 3, "--json")
    return {result["track"]: result for result in json.loads(done.stdout)}


@pytest.fixture(scope="module")
def printed(folder, results):
    """What `automlk ui` prints, while it runs."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    command = [sys.executable, "-m", "automlk", "ui", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as ui:
        try:
            yield "".join(takewhile(lambda line: "Ctrl-C" not in line, ui.stdout))
        finally:
            ui.terminate()


@pytest.fixture(scope="module")
def browser(printed):
    address = re.search(r"http://127\.0\.0\.1:\d+", printed)[0]
    expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        context = chromium.new_context(viewport={"width": 1800, "height": 1000}, service_workers="block")
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: not url.startswith((f"{address}/", f"blob:{address}/")), lambda route: route.abort())
        yield context
        chromium.close()


@pytest.fixture
def follow(browser, printed, folder, request):
    """Opens the link that is printed under a title."""
    page = browser.new_page()

    def opened(title):
        page.goto(re.search(rf"{re.escape(title)}.*\n\s+(\S+)", printed)[1])
        return page

    yield opened
    page.screenshot(path=folder / f"{request.node.name}.png")
    page.close()


def run_names(page):
    return page.get_by_role("gridcell").get_by_role("link", name=" · ")


def digits(score):
    return str(score)[:6]


@pytest.mark.parametrize("track", ["agnostic", "prior"])
def test_the_searches_of_a_track_show_their_estimate(follow, results, track):
    page = follow(f"Searches on the {track} track")
    expect(run_names(page)).to_have_text([re.compile(f"^{track}: ")])
    expect(page.get_by_role("gridcell", name=digits(results[track]["estimate"]["value"])).first).to_be_visible()


def test_the_trials_are_listed_best_first(follow, results):
    page = follow("Trials of the latest search")
    expect(run_names(page)).to_have_text([entry["name"] for entry in results["prior"]["leaderboard"]])
    expect(page.get_by_role("columnheader", name="selection_ber_optimistic").first).to_be_visible()


def test_an_agnostic_run_is_compared_with_a_prior_one(follow, results):
    page = follow("Both tracks together")
    expect(run_names(page)).to_have_text([re.compile("^prior: "), re.compile("^agnostic: ")])
    page.get_by_role("columnheader").get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 2 Runs from 2 Experiments").first).to_be_visible()
    expect(page.get_by_role("row", name="track prior agnostic", exact=True)).to_be_visible()
    page.get_by_role("link", name="estimate_ber", exact=True).scroll_into_view_if_needed()
    for result in results.values():
        expect(
            page.get_by_role("grid").get_by_text(f"{result['estimate']['value']:.3f}".rstrip("0")).first
        ).to_be_visible()


def test_the_report_opens_among_the_artifacts(follow, results):
    page = follow("Searches on the prior track")
    run_names(page).click()
    expect(page.get_by_text(f"BER {results['prior']['estimate']['value']:.4g} (95% interval")).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("report.html", exact=True).first.click()
    report = page.frame_locator("iframe.mlflow-html-iframe")
    expect(report.get_by_role("heading", level=1)).to_contain_text("chembl")
    expect(report.get_by_text(results["prior"]["leaderboard"][0]["name"]).first).to_be_visible()
