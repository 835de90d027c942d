"""A ten-minute 720 x 480 study against decoding alone and the sliding I3D. It needs torch."""

import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np

from benchmarks.studies import marks_for, pack, parser, write_h264
from pharynx.media.limits import Limits
from pharynx.media.video_reading import read_video
from pharynx.settings import Settings

FPS, SIZE, PART_S, WINDOWS = 30, (720, 480), 60, 20
Timed = tuple[float, float, str]


def write_part(data: Path, path: Path) -> int:
    from pharynx_training.cephalogram.cohort import read_cohort
    from pharynx_training.vfss.simulator.recording import SimulatedRecording
    from pharynx_training.vfss.simulator.skulls import skull_of

    film = next(film for film in read_cohort(data / "cephalogram") if film.split == "test")
    study = SimulatedRecording((0, 4), [skull_of(film)], PART_S, SIZE, (FPS, 1))
    write_h264(path, (frame.stored for _, frame in study.frames()), FPS, "medium")
    return len(study.labels)


def repeat(part: Path, times: int, path: Path) -> Path:
    with av.open(str(path), "w") as whole:
        with av.open(str(part)) as first:
            stream = whole.add_stream_from_template(first.streams.video[0])
        for number in range(times):
            with av.open(str(part)) as file:
                for packet in file.demux():
                    if packet.dts is not None:
                        shift = round(number * PART_S / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        whole.mux(packet)
    return path


def timed(work: Callable[[], str]) -> Timed:
    wall, cpu = time.perf_counter(), time.process_time()
    note = work()
    return time.perf_counter() - wall, time.process_time() - cpu, note


def decode(path: Path) -> Timed:
    """FFmpeg on every core, with the frames thrown away."""

    def work() -> str:
        with av.open(str(path)) as file:
            file.streams.video[0].thread_type = "AUTO"
            return f"{sum(1 for _ in file.decode(video=0))} frames"

    return timed(work)


def read(path: Path) -> Timed:
    return timed(lambda: f"{sum(1 for _ in read_video(path, Limits(), None))} frames")


def analyse(path: Path) -> Timed:
    pack().networks.warm_up()
    wall, cpu, note = timed(lambda: f"{len(marks_for(path).swallows)} swallows")
    # Unlike `getrusage`, this leaves out the parent's memory.
    peak_kb = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]
    return wall, cpu, f"{note}, peak {int(peak_kb) / 1e3:.0f} MB"


def slide(path: Path) -> Timed:
    """The paper's network in onnxruntime, on the same threads. Its weights do not affect speed."""
    import torch

    from pharynx.packs.networks import Networks
    from pharynx_training.vfss.designs import I3D_SIDE, export_i3d
    from pharynx_training.vfss.i3d import I3D
    from pharynx_training.vfss.windows import LENGTH

    window = np.random.default_rng(0).random((1, LENGTH, I3D_SIDE, I3D_SIDE), np.float32)
    files = {path.name: export_i3d(I3D(), torch.from_numpy(window), path)}
    networks = Networks(path.parent, files, Settings().threads)
    networks.warm_up()
    return timed(
        lambda: f"{len([networks.run(path.name, window) for _ in range(WINDOWS)])} windows"
    )


def apart(work: Callable[[Path], Timed], path: Path) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        wall, cpu, note = child.submit(work, path).result()
    print(f"{work.__name__} {path.name}: {wall:.1f} s, {cpu:.1f} s of CPU; {note}", flush=True)
    return wall


def main() -> None:
    from pharynx_training.vfss.windows import RATE

    options = parser(__doc__)
    options.add_argument("--minutes", type=int, default=10)
    arguments = options.parse_args()
    seconds = arguments.minutes * PART_S
    with tempfile.TemporaryDirectory() as scratch:
        part = Path(scratch) / "minute.mp4"
        swallows = write_part(arguments.data, part) * arguments.minutes
        study = repeat(part, arguments.minutes, part.with_name("study.mp4"))
        rate = study.stat().st_size * 8 / seconds / 1e6
        print(
            f"{seconds} s at {rate:.1f} Mbit/s, {swallows} swallows, {Settings().threads} threads"
        )
        decoding = apart(decode, study)
        apart(read, study)
        apart(analyse, part)
        analysis = apart(analyse, study)
        sliding = apart(slide, part.with_name("i3d.onnx")) / WINDOWS * RATE * seconds
    print(f"{seconds / analysis:.1f} times real time, {analysis / decoding:.2f} times decoding")
    print(f"{sliding / analysis:.0f} times faster than the I3D (extrapolated: {sliding:.0f} s)")


if __name__ == "__main__":
    main()
