"""A film from upload to stored result, here and in another release, by turns."""

import argparse
import json
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import httpx
import numpy as np

from benchmarks import uploads
from benchmarks.speed import WARM_UP, milliseconds, post
from tests.harness import Server

ROUNDS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("release", type=Path, help="its checkout; its dependencies must be here")
    arguments = parser.parse_args()
    packs = json.dumps({"cephalogram": str(arguments.release / "models/cephalogram")})
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        ours, theirs = Server(Path(one)), Server(Path(other), packs=packs)
        with patch.dict(os.environ, PYTHONPATH=str(arguments.release / "app")):
            key = theirs.run("keys", "create", "timer", "--role", "admin").stdout.strip()
            theirs.start()
        try:
            with ours, httpx.Client(base_url=theirs.url, trust_env=False) as earlier:
                earlier.headers["Authorization"] = f"Bearer {key}"
                clients = ours.client(), earlier
                times = [
                    [
                        milliseconds(partial(post, client, "cephalogram", parts))
                        for client in clients
                    ]
                    for (path,) in uploads.films(arguments.data, Path(one)) * ROUNDS
                    for parts in [[("file", path.read_bytes())]]
                ]
        finally:
            theirs.kill()
    now, before = np.median(times[WARM_UP:], axis=0)
    print(f"Here {now:.0f} ms, that release {before:.0f} ms: {before / now:.2f} times as fast")


if __name__ == "__main__":
    main()
