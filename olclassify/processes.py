"""Worker processes."""

import multiprocessing
import os
import threading


def die_with_parent() -> None:
    """A worker that outlived a killed run would hold its lock, and work on unseen."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
