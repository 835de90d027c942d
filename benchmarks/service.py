"""Time from upload to stored result, and idle memory, on a real server with default settings."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.films import chosen_films
from tests.harness import Server, encoded, upload

WARM_UP = 5


def main() -> None:
    _, cases = chosen_films(__doc__)
    films = [Image.open(case.path).resize((1935, 2400)) for case in cases]
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        client = server.client()
        report_memory(server, "after the start")
        for mode in "L", "RGB":
            jpegs = [encoded(film.convert(mode), "JPEG", quality=95) for film in films]
            times = []
            for jpeg in jpegs[:WARM_UP] + jpegs:
                started = time.perf_counter()
                record = upload(client, jpeg).json()
                times.append(1000 * (time.perf_counter() - started))
                assert record["status"] == "done", record["reasons"]
            median, slow = np.percentile(times[WARM_UP:], [50, 95])
            size = np.mean([len(jpeg) for jpeg in jpegs]) / 1e6
            print(f"{len(jpegs)} {mode} JPEGs of {size:.1f} MB:", end=" ")
            print(f"median {median:.0f} ms, 95th percentile {slow:.0f} ms")
        report_memory(server, "after the uploads")


def report_memory(server: Server, when: str) -> None:
    time.sleep(2)
    usage = [process.memory_full_info() for process in [server.process, *server.process.children()]]
    resident = " + ".join(f"{memory.rss / 1e6:.0f}" for memory in usage)
    print(
        f"Idle {when}: RSS {resident} = {sum(memory.rss for memory in usage) / 1e6:.0f} MB; "
        f"PSS {sum(memory.pss for memory in usage) / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    main()
