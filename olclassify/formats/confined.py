"""Run a parser in a process of its own. A few kilobytes can make one take gigabytes, or never end."""

import resource
import subprocess
import sys
from collections.abc import Callable, Mapping

from olclassify.errors import InputError, TooBig

MAX_MEMORY = 700_000_000  # bytes
MAX_SECONDS, MAX_SECONDS_PER_MB = 10, 2
_UNREADABLE, _TOO_BIG = 3, 4  # exit codes; standard output then has the rest of a sentence about the file


def run(module: str, job: str, data: bytes, name: str) -> bytes:
    """Return what a module's `job` makes of some bytes, or raise an error that names the cause. No file is written."""
    seconds = MAX_SECONDS + MAX_SECONDS_PER_MB * len(data) // 10**6
    command = [sys.executable, "-P", "-m", module, job, str(seconds)]
    too_big = TooBig(f"{name} takes more than {MAX_MEMORY // 10**6} MB of memory or {seconds} seconds to read")
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=3 * seconds)  # others may have the core
    except subprocess.TimeoutExpired:
        raise too_big from None
    if done.returncode in (_UNREADABLE, _TOO_BIG):
        raise (TooBig if done.returncode == _TOO_BIG else InputError)(f"{name} {done.stdout.decode()}")
    if done.returncode:
        raise too_big
    return done.stdout


def serve(jobs: Mapping[str, Callable[[bytes], bytes]]) -> None:
    """Do the job that `run` asks for, within the limits. It raises InputError with the rest of a sentence."""
    job = sys.argv[1]
    seconds = int(sys.argv[2])
    for limit, most in ((resource.RLIMIT_AS, MAX_MEMORY), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_CORE, 0)):
        allowed = min(value for value in (most, resource.getrlimit(limit)[1]) if value != resource.RLIM_INFINITY)
        resource.setrlimit(limit, (allowed, allowed))
    try:
        sys.stdout.buffer.write(jobs[job](sys.stdin.buffer.read()))
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(_TOO_BIG if isinstance(error, TooBig) else _UNREADABLE)
