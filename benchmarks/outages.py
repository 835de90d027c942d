"""Mixed uploads from many clients, while workers, the API and PostgreSQL are killed."""

import argparse
import itertools
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from pharynx.demo.visits import SAMPLES
from tests.backends import Postgres, Seaweed
from tests.harness import Server, WorkerProcess, eventually, finished, send

CLIENTS, TRIES, DOWN_SECONDS = 32, 600, 3
MIX = {
    ("cephalogram", "film-1.jpg"): 25,
    ("pharyngeal-images", "throat-1a.jpg"): 25,
    ("phonation", "voice-1.wav"): 25,
    ("swallow-sound", "swallows-1.wav"): 20,
    ("vfss", "study-1.mp4"): 5,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=1000)
    parser.add_argument("--s3", action="store_true", help="a bucket, and no shared folder")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(Postgres())
        site = {"database_url": postgres.new_database(), "threads": 1}
        if options.s3:
            site |= stack.enter_context(Seaweed()).new_place()
        api = stack.enter_context(Server(folder, analysers=0, **site))
        workers = [
            stack.enter_context(WorkerProcess(api, analysers=1, data_dir=data_dir))
            for data_dir in [folder / f"w{n}" if options.s3 else api.data_dir for n in range(3)]
        ]
        run(api, workers, postgres, options.uploads)


def run(api: Server, workers: list[WorkerProcess], postgres: Postgres, count: int) -> None:
    client, answers, accepted = api.client(), Counter[object](), {}
    calm = {
        kind: finished(client, send(client, kind, SAMPLES / name).json()["id"])
        for kind, name in MIX
    }
    plan = random.Random(0).choices([*MIX], [*MIX.values()], k=count)

    def submit(number: int) -> None:
        kind, name = plan[number]
        for _ in range(TRIES):
            answer: object = "no answer"
            with suppress(httpx.TransportError):
                key = {"Idempotency-Key": str(number)}
                response = send(client, kind, SAMPLES / name, headers=key, patient_id=str(number))
                answer = response.status_code
            answers[answer] += 1
            if answer in (201, 202):
                accepted[number] = response.json()["id"]
                return
            time.sleep(0.5)

    victims = [workers[0], api, postgres, workers[1]] * 2
    started = time.monotonic()
    with ThreadPoolExecutor(CLIENTS) as pool:
        sent = pool.map(submit, range(count))
        for turn, victim in enumerate([*victims, workers[2]], 1):
            eventually(lambda turn=turn: len(accepted) >= turn * count / 10, 600)
            victim.kill()
            if victim is not workers[2]:
                time.sleep(DOWN_SECONDS)
                victim.start()
        list(sent)
    for record_id in accepted.values():
        finished(client, record_id)
    print(f"{len(accepted)} of {count} accepted in {time.monotonic() - started:.0f} s")
    print(f"Answers to every try: {dict(answers)}")

    records = [record for record in all_records(client) if record["patient_id"]]
    print(f"{len(records)} records: {dict(Counter(record['status'] for record in records))}")
    assert sorted((int(r["patient_id"]), r["id"]) for r in records) == sorted(accepted.items())
    assert len(accepted) == count
    for record in records:
        assert record["result"] == calm[record["kind"]]["result"], record["reasons"]
        stored = client.get(f"/v1/analyses/{record['id']}/files/0").content
        assert stored == (SAMPLES / plan[int(record["patient_id"])][1]).read_bytes()
    print("Each has one record, with its file and the result that the same file gave undisturbed")


def all_records(client: httpx.Client) -> list[dict]:
    pages = [client.get("/v1/analyses").json()]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(client.get("/v1/analyses", params={"cursor": cursor}).json())
    return list(itertools.chain.from_iterable(page["items"] for page in pages))


if __name__ == "__main__":
    main()
