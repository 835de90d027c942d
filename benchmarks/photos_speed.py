"""Time from the upload of three 12-megapixel JPEGs to the stored result, on a real server."""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.sounds import data_folder
from pharynx_training.pharyngeal_images.gate import scenes
from pharynx_training.pharyngeal_images.gate.cohort import pools_of, read_stills
from pharynx_training.pharyngeal_images.gate.faults import as_pixels
from tests.harness import Server
from tests.photos.files import jpeg, located, send_photos

SETS, ROUNDS, SIZE = 4, 8, (4032, 3024)


def main() -> None:
    stills = read_stills(data_folder(__doc__) / "pharyngeal_images/photos.csv", seed=0)
    (throats, others), random = pools_of(stills, 0), np.random.default_rng(0)
    photos = []
    for throat in throats[: 3 * SETS]:
        scene, _ = scenes.uncropped(throat, SIZE, others, random)
        # A sensor's grain, without which the file would be a fraction of a phone's.
        grain = 3.5 * random.standard_normal((*scene.shape[:2], 1), np.float32)
        photos.append(jpeg(as_pixels(scene + grain), exif=located()))
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server:
        client, times, accepted = server.client(), [], 0
        for number in [*range(SETS)] * (ROUNDS + 1):
            started = time.perf_counter()
            record = send_photos(client, *photos[number::SETS], age="60", sex="male").json()
            times.append(1000 * (time.perf_counter() - started))
            accepted += sum(image["accepted"] for image in record["result"]["images"])
    median, slow = np.percentile(times[SETS:], [50, 95])
    print(f"{accepted // (ROUNDS + 1)} of {len(photos)} photos accepted,", end=" ")
    print(f"{np.mean([len(photo) for photo in photos]) / 1e6:.1f} MB each:", end=" ")
    print(f"median {median:.0f} ms, 95th percentile {slow:.0f} ms")


if __name__ == "__main__":
    main()
