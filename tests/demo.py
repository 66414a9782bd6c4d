"""A real `fanlight demo` on a free port."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import takewhile


@contextmanager
def demo(folder):
    """Gives what the demo prints before it waits, and then stops it as Ctrl-C does. Its data is in `folder`/demo."""
    command = [sys.executable, "-m", "fanlight.cli", "demo", "--data-dir", folder / "demo", "--port", "0"]
    environment = os.environ | {"FANLIGHT_DATA_DIR": str(folder / "real")}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        try:
            printed = "".join(takewhile(lambda line: "Press Ctrl-C" not in line, run.stdout))
            assert "docs sandbox" in printed, printed
            yield printed
        finally:
            run.send_signal(signal.SIGINT)
        assert (run.stdout.read(), run.wait()) == ("", 0)
