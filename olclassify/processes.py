"""Worker processes."""

import multiprocessing
import os
import threading


def die_with_parent() -> None:
    """End this worker when its parent ends, or it would hold a killed run's lock and work on unseen."""
    if parent := multiprocessing.parent_process():

        def watch() -> None:
            parent.join()
            os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
