#!/usr/bin/env python3
"""Makes random clusters, asks YARN how many Tez AMs each starts, and prints one line of JSON for each.

    ask.py FIRST_SEED COUNT

An answer is null if the ResourceManager refuses the files, and 0 if a daemon does not start.
"""

import json
import random
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

VERSIONS = ["3.1.0", "3.4.1"]
MOST_AMS = 64
SCHEDULER = "yarn.scheduler.capacity."
GIB = 1024


@dataclass
class Cluster:
    seed: int
    nodes: int
    other_nodes: int
    plan_ams: int
    settings: dict[str, str] = field(default_factory=dict)
    started: dict[str, int | None] = field(default_factory=dict)


class Dice(random.Random):
    def chance(self, percent: int) -> bool:
        return self.randrange(100) < percent


def capacities(dice: Dice, form: str, percents: list[float], memory: int, cores: int) -> list[str]:
    """Siblings' capacities, for a parent with this much memory and this many cores."""

    def one(form: str, percent: float) -> str:
        if form == "weight":
            return f"{percent / 10:g}w"
        if form == "absolute":
            return f"[memory={int(memory * percent / 100)},vcores={max(1, int(cores * percent / 100))}]"
        return f"{percent:g}"

    if form != "mixed":
        return [one(form, percent) for percent in percents]
    return [one(dice.choice(["percent", "percent", "absolute", "weight"]), percent) for percent in percents]


def add_queues(dice: Dice, cluster: Cluster, memory: int, cores: int, daemons: int) -> str:
    """Returns the path of the AMs' queue. `daemons` is the memory of all daemons."""
    keys: dict[str, object] = {}
    form = dice.choices(["percent", "weight", "absolute", "mixed"], [62, 10, 18, 10])[0]
    if dice.chance({"mixed": 70, "percent": 3}.get(form, 15)):
        keys["legacy-queue-mode.enabled"] = "false"
    # Absolute capacities are often left as they were when nodes come and go.
    stretch = dice.choice([1, 1, 0.9, 1.25])
    memory, cores = int(memory * stretch), int(cores * stretch)
    for_daemons = min(90, int(100 * daemons * stretch / memory) + dice.choice([2, 5, 12]))
    for_ams = min(98 - for_daemons, dice.choice([2, 5, 7.5, 10, 20, 33.3, 40]))
    is_shared = dice.chance(55)
    shares = {"llap": for_daemons + for_ams} if is_shared else {"llap": for_daemons, "wm": for_ams}
    cluster.settings["hive.llap.daemon.queue.name"] = "llap"
    levels = [("root", 100.0, {**shares, "default": 100 - sum(shares.values())})]
    if dice.chance(30):
        whole = min(99, sum(shares.values()) + dice.choice([1, 10]))
        inner = {name: round(100 * share / whole, 1) for name, share in shares.items()}
        inner["etl"] = round(100 - sum(inner.values()), 1)
        levels = [("root", 100.0, {"hive": whole, "default": 100 - whole}), ("root.hive", whole, inner)]
    for parent, part, children in levels:
        names = list(children)
        dice.shuffle(names)
        keys[f"{parent}.queues"] = ",".join(names)
        percents = [children[name] for name in names]
        written = capacities(dice, form, percents, int(memory * part / 100), int(cores * part / 100))
        for name, percent, capacity in zip(names, percents, written):
            keys[f"{parent}.{name}.capacity"] = capacity
            if dice.chance(35):
                most = min(100, percent + dice.choice([0, 0, 3, 20]))
                kind = "absolute" if capacity.startswith("[") and dice.chance(85) else "percent"
                limit = capacities(dice, kind, [most], int(memory * part / 100), int(cores * part / 100))
                keys[f"{parent}.{name}.maximum-capacity"] = limit[0]
    cluster.settings.update({SCHEDULER + key: str(value) for key, value in keys.items()})
    return f"{levels[-1][0]}.{'llap' if is_shared else 'wm'}"


def add_limits(dice: Dice, cluster: Cluster, queue: str, node_memory: int) -> None:
    parent = queue.rsplit(".", 1)[0]
    few = [8, 15, 25, 40, 100]
    choices: list[tuple[int, str, list[object]]] = [
        (65, f"{queue}.maximum-am-resource-percent", [0.05, 0.1, 0.2, 0.33, 0.5, 0.8, 1, 1]),
        (40, "maximum-am-resource-percent", [0.1, 0.2, 0.5, 1]),
        (5, f"{parent}.maximum-am-resource-percent", [0.01, 1]),
        (35, f"{queue}.user-limit-factor", [0.5, 0.9, 1, 1, 1.5, 2, 10, -1]),
        (10, "user-limit-factor", [0.5, 1, 2]),
        (15, f"{queue}.minimum-user-limit-percent", [10, 25, 50, 100]),
        (4, "minimum-user-limit-percent", [25, 50]),
        (15, "maximum-applications", [30, 100, 400, 10000]),
        (10, f"{queue}.maximum-applications", few),
        (5, "global-queue-max-application", few),
        (5, f"{queue}.max-parallel-apps", few),
        (3, f"{parent}.max-parallel-apps", few),
        (3, "max-parallel-apps", few),
        (3, "user.max-parallel-apps", few),
        (3, "user.hive.max-parallel-apps", few),
        (5, f"{queue}.maximum-allocation-mb", [2048, 4096, node_memory]),
        (2, f"{parent}.maximum-allocation-mb", [2048, node_memory]),
        (4, f"{queue}.maximum-allocation", ["memory-mb=2048,vcores=4", f"memory-mb={node_memory},vcores=4"]),
        (2, f"{queue}.maximum-allocation-vcores", [1, 4]),
        (2, f"{dice.choice([queue, parent])}.state", ["STOPPED", "RUNNING"]),
        (15, f"{queue}.ordering-policy", ["fifo", "fair"]),
        (10, f"{queue}.acl_submit_applications", ["hive", "ann,bob etl", "*"]),
        (25, "resource-calculator", ["org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"]),
    ]
    for percent, key, values in choices:
        if dice.chance(percent):
            cluster.settings[SCHEDULER + key] = str(dice.choice(values))
    if f"{SCHEDULER}{queue}.acl_submit_applications" in cluster.settings and dice.chance(50):
        cluster.settings["yarn.acl.enable"] = "true"
        cluster.settings[f"{SCHEDULER}root.acl_submit_applications"] = "yarn"
        cluster.settings[f"{SCHEDULER}root.acl_administer_queue"] = "yarn"


def random_cluster(seed: int) -> Cluster:
    dice = Dice(seed)
    cluster = Cluster(seed, dice.randint(1, 10), dice.choice([0, 0, 1, 3, 6]), dice.randint(1, 40))
    node_memory = dice.choice([32, 64, 96, 128, 196, 250]) * GIB - dice.choice([0, 0, 0, 700])
    cores = dice.choice([8, 16, 32, 64])
    step = dice.choice([256, 512, 1024, 1024, 1024, 2048, 3072])
    daemon = int(node_memory * dice.uniform(0.3, 0.85)) // GIB * GIB
    settings = {
        "yarn.nodemanager.resource.memory-mb": node_memory,
        "yarn.nodemanager.resource.cpu-vcores": cores,
        "yarn.scheduler.minimum-allocation-mb": step,
        "yarn.scheduler.maximum-allocation-mb": node_memory,
        "tez.am.resource.memory.mb": dice.choice([1024, 1536, 2048, 2048, 3000, 4096, 4096, 8192]),
        "tez.am.resource.cpu.vcores": dice.choice([1, 1, 1, 2]),
        "hive.llap.daemon.yarn.container.mb": daemon,
    }
    if dice.chance(5):
        settings["yarn.scheduler.minimum-allocation-vcores"] = 2
    cluster.settings.update({key: str(value) for key, value in settings.items()})
    count = cluster.nodes + cluster.other_nodes
    queue = add_queues(dice, cluster, count * node_memory, count * cores, cluster.nodes * daemon)
    name = queue if dice.chance(4) else queue.rsplit(".", 1)[1]
    cluster.settings["hive.server2.tez.interactive.queue"] = name
    add_limits(dice, cluster, queue, node_memory)
    return cluster


def write_files(cluster: Cluster, folder: Path) -> None:
    folder.mkdir()
    files: dict[str, str] = {"yarn-site.xml": "", "capacity-scheduler.xml": ""}
    for key, value in cluster.settings.items():
        if key.startswith("yarn."):
            name = "capacity-scheduler.xml" if key.startswith(SCHEDULER) else "yarn-site.xml"
            files[name] += f"<property><name>{key}</name><value>{value}</value></property>\n"
    for name, properties in files.items():
        (folder / name).write_text(f"<configuration>\n{properties}</configuration>\n")


def questions(cluster: Cluster, folder: Path) -> str:
    """Four lines for YarnOracle."""
    of = cluster.settings
    count = cluster.nodes + cluster.other_nodes
    return (
        f"start {folder}\n"
        f"nodes {count} {of['yarn.nodemanager.resource.memory-mb']} {of['yarn.nodemanager.resource.cpu-vcores']}\n"
        f"daemons {of['hive.llap.daemon.queue.name']} hive {cluster.nodes} {of['hive.llap.daemon.yarn.container.mb']}\n"
        f"ams {of['hive.server2.tez.interactive.queue']} hive {MOST_AMS}"
        f" {of['tez.am.resource.memory.mb']} {of['tez.am.resource.cpu.vcores']}\n"
    )


def ams_started(cluster: Cluster, answers: list[str]) -> int | None:
    start, nodes, daemons, ams = (answer.split()[0] for answer in answers)
    if "failed" in (start, nodes):
        return None
    return int(ams) if int(daemons) == cluster.nodes else 0


def main() -> None:
    first, count = int(sys.argv[1]), int(sys.argv[2])
    clusters = [random_cluster(seed) for seed in range(first, first + count)]
    with tempfile.TemporaryDirectory() as scratch:
        script = ""
        for cluster in clusters:
            folder = Path(scratch) / str(cluster.seed)
            write_files(cluster, folder)
            script += questions(cluster, folder)
        for version in VERSIONS:
            lab = [str(Path(__file__).with_name("yarn-lab")), version]
            lines = subprocess.run(lab, input=script, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
            for index, cluster in enumerate(clusters):
                cluster.started[version] = ams_started(cluster, lines[4 * index : 4 * index + 4])
    for cluster in clusters:
        print(json.dumps(asdict(cluster), separators=(",", ":")))


if __name__ == "__main__":
    main()
