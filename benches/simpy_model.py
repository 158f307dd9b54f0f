"""The pools of the benchmark's plan in SimPy. Prints each pool's mean wait in ms, as JSON."""

import csv
import json
import sys
from collections.abc import Iterator

import simpy

SLOTS: dict[str, int] = {"bi": 20, "etl": 4}


def main(path: str) -> None:
    with open(path, newline="") as file:
        rows = sorted((int(row["submit_time"]), index, int(row["run_ms"]), row["user"]) for index, row in enumerate(csv.DictReader(file)))
    env = simpy.Environment()
    pools = {name: simpy.Resource(env, slots) for name, slots in SLOTS.items()}
    waits: dict[str, list[float]] = {name: [] for name in SLOTS}

    def query(pool: str, run_ms: int) -> Iterator[simpy.Event]:
        arrived = env.now
        with pools[pool].request() as slot:
            yield slot
            waits[pool].append(env.now - arrived)
            yield env.timeout(run_ms)

    def arrivals() -> Iterator[simpy.Event]:
        for submitted, _, run_ms, user in rows:
            yield env.timeout(submitted - env.now)
            env.process(query("bi" if user == "tableau_svc" else "etl", run_ms))

    env.process(arrivals())
    env.run()
    print(json.dumps({name: sum(values) / len(values) for name, values in waits.items()}))


if __name__ == "__main__":
    main(sys.argv[1])
