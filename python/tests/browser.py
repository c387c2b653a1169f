"""Drives headless Chromium, and looks at a page as its reader would."""

import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

# It would run, or swallow the rest of the page, if it were ever taken for markup.
MARKUP = "<!--<script></script><img src=x onerror=alert(1)>"

# Axes and text are grey, and an empty plot has no more colour than its legend.
_COUNT_COLOURED_PIXELS = """
return [...document.querySelectorAll("canvas")].map((canvas) => {
  const { top, bottom } = Chart.getChart(canvas).chartArea || {};
  const scale = canvas.height / canvas.clientHeight;
  let coloured = 0;
  if (canvas.clientWidth > 0 && bottom > top) {
    const area = [0, top * scale, canvas.width, (bottom - top) * scale];
    const { data } = canvas.getContext("2d").getImageData(...area);
    for (let i = 0; i < data.length; i += 4)
      coloured += data[i + 3] > 100 && Math.abs(data[i] - data[i + 2]) > 60;
  }
  return [canvas.getAttribute("aria-label"), coloured];
});
"""


def _find(program):
    path = shutil.which(program)
    assert path, f"there is no {program} on PATH; scripts/test-python installs it"
    return path


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = _find("chromium")
        options.accept_insecure_certs = True  # A coordinator signs its own.
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        for flag in [
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-dev-shm-usage",
            "--disable-sync",
            "--no-first-run",
            "--no-proxy-server",
            f"--user-data-dir={profile}",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ]:
            options.add_argument(flag)
        # Given a driver, Selenium does not look for one to download.
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(_find("chromedriver")))

    def reset(self):
        self.driver.switch_to.new_window("tab")
        fresh = self.driver.current_window_handle
        for handle in set(self.driver.window_handles) - {fresh}:
            self.driver.switch_to.window(handle)
            self.driver.close()
        self.driver.switch_to.window(fresh)
        self.resize(1280)
        self.errors()
        self.requests()

    def resize(self, width):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def open(self, url):
        self.driver.get(url)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector="body"):
        """What is visible in the first such element."""
        script = "const one = document.querySelector(arguments[0]); return one ? one.innerText : ''"
        return self.run(script, selector)

    def wait(self, condition):
        return WebDriverWait(self.driver, 60, poll_frequency=0.1).until(lambda _: condition())

    def wait_for(self, text, selector="body"):
        self.wait(lambda: text in self.text(selector))

    def plots(self):
        """Waits until every plot shows data, and gives their descriptions."""

        def drawn():
            counts = self.run(_COUNT_COLOURED_PIXELS)
            return all(pixels > 40 for _, pixels in counts) and [name for name, _ in counts]

        return self.wait(drawn)

    def canvas(self, description):
        """The first whose description starts so."""
        return self.find(f"canvas[aria-label^='{description}']")[0]

    def points(self, description):
        """The heights of a plot's first series."""
        script = "return Chart.getChart(arguments[0]).data.datasets[0].data"
        return [point["y"] for point in self.run(script, self.canvas(description))]

    def hover(self, description):
        """Points at the middle of a plot, and gives the tip that it then shows."""
        canvas = self.canvas(description)
        self.run("arguments[0].scrollIntoView()", canvas)
        webdriver.ActionChains(self.driver).move_to_element(canvas).perform()
        script = "return Chart.getChart(arguments[0]).tooltip.body"
        return self.wait(lambda: self.run(script, canvas))[0]["lines"][0]

    def scrolls_sideways(self):
        page = "document.documentElement"
        return self.run(f"return {page}.scrollWidth > {page}.clientWidth")

    def errors(self):
        """The console's, since the last call."""
        entries = self.driver.get_log("browser")
        return [entry["message"] for entry in entries if entry["level"] == "SEVERE"]

    def requests(self):
        """The addresses that pages have asked for since the last call."""
        events = (json.loads(e["message"])["message"] for e in self.driver.get_log("performance"))
        return [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
            and not event["params"]["request"]["url"].startswith(("data:", "chrome"))
        ]
