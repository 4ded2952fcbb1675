"""Running the command as a user would, and measuring it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil


def measured_search(*words, folder=None, cache=None):
    """(result, seconds, peak bytes of the command and its workers together). It runs in an empty folder by default."""
    command = [Path(sys.executable).with_name("automlk"), "search", *map(str, words), "--json"]
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as output:
        started, peak = time.monotonic(), 0
        variables = os.environ | ({"AUTOMLK_CACHE": str(cache)} if cache else {})
        process = psutil.Popen(command, cwd=folder or empty, env=variables, stdout=output, stdin=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(part.memory_info().rss for part in [process, *process.children(recursive=True)]))
            time.sleep(0.1)
        seconds = time.monotonic() - started
        if process.returncode:
            sys.exit(f"The search failed: {' '.join(map(str, words))}")
        output.seek(0)
        return json.load(output), seconds, peak
