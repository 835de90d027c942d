"""The worklist as reviews pile up, and another caller's wait behind a flood of PDFs."""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import numpy as np

from pharynx.demo.visits import SAMPLES
from tests.harness import Server, finished, send
from tests.media.sounds import gulp, saved, scene
from tests.web.clients import signed_in

SWALLOWS, NOTES, LOADS, PDFS = 315, (0, 1, 50, 200), 8, 90


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch), analysers=1) as server:
        reviews(server, Path(scratch))
        flood(server)


def seconds(call: Callable[[], httpx.Response]) -> float:
    started = time.perf_counter()
    call().raise_for_status()
    return time.perf_counter() - started


def reviews(server: Server, scratch: Path) -> None:
    client = server.client()
    sound = saved(scratch / "meal.wav", scene(*[gulp()] * SWALLOWS, rate=8000), 8000)
    record = finished(client, send(client, "swallow-sound", sound).json()["id"])
    print(f"One record of {record['result']['count']} swallows")
    revision = 0
    for notes in NOTES:
        while revision < notes:
            note = {"revision": revision, "note": "Heard again"}
            client.post(f"/v1/analyses/{record['id']}/reviews", json=note).raise_for_status()
            revision += 1
        # Afresh, so that the memory is the worklist's and not the reviews'.
        server.stop()
        server.start()
        worklist = partial(signed_in(server).get, "/app/")
        alone = np.median([seconds(worklist) for _ in range(21)])
        with ThreadPoolExecutor(LOADS) as pool:
            list(pool.map(seconds, [worklist] * LOADS))
        memory, listed = server.process.memory_info().rss, client.get("/v1/analyses").content
        print(
            f"{notes:3} notes: worklist {1000 * alone:.0f} ms, {memory / 1e6:.0f} MB after {LOADS} "
            f"at once, list {len(listed) / 1e6:.2f} MB"
        )


def flood(server: Server) -> None:
    flooder, other = server.client(), server.client()
    address = f"/v1/analyses/{send(other, 'cephalogram', SAMPLES / 'film-1.jpg').json()['id']}"
    waits: dict[str, list[float]] = {address: [], "/readyz": [], f"{address}/report.pdf": []}
    started = time.perf_counter()
    with ThreadPoolExecutor(PDFS) as pool:
        pdf = partial(flooder.get, f"{address}/report.pdf")
        printing = [pool.submit(seconds, pdf) for _ in range(PDFS)]
        while not all(one.done() for one in printing):
            for path, times in waits.items():
                times.append(seconds(partial(other.get, path)))
        printed = len([one.result() for one in printing])
    print(f"{printed} PDFs in {time.perf_counter() - started:.1f} s. Meanwhile:")
    for label, times in zip(("a record", "/readyz", "a PDF"), waits.values(), strict=True):
        longest = f"longest {max(times):.3f} s of {len(times)}"
        print(f"{label}: median {np.median(times):.3f} s, {longest}")


if __name__ == "__main__":
    main()
