"""What the command lines share."""

import argparse
import math
import os
import signal
import sys
from collections.abc import Callable

from . import Failure


def say(message: str) -> None:
    print(f"{os.path.basename(sys.argv[0])}: {message}", file=sys.stderr)


def positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f'needs a number above 0, not "{text}"')


def count(text: str) -> int:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise argparse.ArgumentTypeError(f'needs a whole number above 0, not "{text}"')


def run(main: Callable[[], None]) -> None:
    """Runs main so that a signal, too, lets it clean up."""
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        main()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except (Failure, OSError) as failure:
        say(str(failure))
        sys.exit(1)
