"""The benchmarks of docs/performance.md. Start them with benches/run.

`python3 benches/bench.py growth` runs only the scaling part, and needs nothing installed. `growth=WORDS` runs the
jobs whose description has those words. HIVEPLAN names another program than the release build.
"""

import datetime
import functools
import heapq
import json
import math
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import editor
import real_pools

ROOT = Path(__file__).resolve().parent.parent
HIVEPLAN = Path(os.environ.get("HIVEPLAN", ROOT / "target/release/hiveplan")).resolve()
LAB = ROOT / "tests/hive/lab/hive-lab"
PORT = "11013"
# Ten times the job may take at most this many times as long.
MOST_GROWTH = 13


@dataclass
class Timing:
    seconds: float
    cores: float
    mib: float
    output: str

    @property
    def cpu(self) -> float:
        """Unlike the wall time, it does not depend on what else the machine does."""
        return self.seconds * self.cores


def measure(command: Sequence[str | Path], runs: int, code: int = 0) -> Timing:
    """The run with the median wall time."""
    timings = []
    for _ in range(runs):
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            assert process.returncode == code, (command, process.returncode)
            output.seek(0)
            timings.append(Timing(seconds, (usage.ru_utime + usage.ru_stime) / seconds, usage.ru_maxrss / 1024, output.read()))
    return sorted(timings, key=lambda timing: timing.seconds)[runs // 2]


def apart(work: Callable[..., None], *arguments: object) -> None:
    """Runs it in a process of its own. A child's peak memory counts its parent's, so this one must stay small."""
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0, work.__name__


def check(folder: Path) -> None:
    plan = ROOT / "plans/daytime.yaml"
    sql = measure([HIVEPLAN, "compile", plan, "--no-guard"], 1).output.replace("ENABLE ACTIVATE", "VALIDATE")
    (folder / "check.sql").write_text(sql + "DROP RESOURCE PLAN daytime;\n")
    url = subprocess.check_output([LAB, "start", "4", PORT], text=True).strip()
    try:
        beeline = [LAB, "beeline", "-u", url, "--silent=true", "-f", folder / "check.sql"]
        measure(beeline, 3)
        theirs, ours = measure(beeline, 5), measure([HIVEPLAN, "check", plan], 101)
    finally:
        subprocess.run([LAB, "stop", PORT], check=True)
    assert "daytime" in theirs.output
    print(f"check of one plan: {ours.seconds * 1000:.1f} ms; Beeline {theirs.seconds:.2f} s; {theirs.seconds / ours.seconds:.0f} times faster")


def apply(folder: Path) -> None:
    plan, text = folder / "plan.yaml", (ROOT / "plans/daytime.yaml").read_text()
    url = subprocess.check_output([LAB, "start", "3", PORT, "mysql", "authorization"], text=True).strip()
    server = ["--url", url, "--user", "dba", "--role", "admin"]
    # The bare runs are changes by hand, and the pool goes back to fewer slots for each round.
    flags: list[str | Path] = [*server, "--save-to", folder, "--allow", "drift,kills-queries"]

    def change(slots: int, *connection: str | Path) -> float:
        plan.write_text(text.replace("parallelism: 20", f"parallelism: {slots}"))
        return measure([HIVEPLAN, "apply", plan, "--keep-old", "5", *flags, *connection], 1).seconds

    def bare(slots: int) -> float:
        plan.write_text(text.replace("parallelism: 20", f"parallelism: {slots}"))
        (folder / "change.sql").write_text(measure([HIVEPLAN, "diff", plan, "--keep-old", "5", "--no-guard", *server], 1).output)
        run = measure([LAB, "beeline", "-u", url, "-n", "dba", "--silent=true", "-f", folder / "change.sql"], 1)
        assert "daytime_old_" in run.output
        return run.seconds

    def idle() -> float:
        return measure([HIVEPLAN, "activate", "--due", *flags], 3).seconds

    def compare(runs: int) -> None:
        # In turn, so that the machine's own ups and downs reach all three alike.
        rounds = [(change(slots), idle(), bare(slots + 1)) for slots in range(20, 44, 2)]
        direct, due, running = (statistics.median(times[3:]) for times in zip(*rounds))
        seconds = {
            "apply of a change to one pool, direct": direct,
            "the same through Beeline": change(44, "--beeline", LAB.with_name("beeline")),
            "activate --due with nothing to do": due,
        }
        for name, own in seconds.items():
            print(f"{name}, after {runs} runs: {own:.2f} s; Beeline on the statements {running:.2f} s; ratio {own / running:.2f}", flush=True)

    def record(runs: int) -> None:
        """Each run changes only a setting, which is the quickest way to a long record."""
        (folder / "other").mkdir(exist_ok=True)
        (folder / "other/plan.yaml").write_text("name: other\npools: {a: {fraction: 1, parallelism: 1}}")
        for run in range(runs):
            environment = {"plans": ".", "url_variable": "BENCH_URL", "policies": [{"name": "size", "max_ams": 100 + run}]}
            (folder / "other/hiveplan.yaml").write_text(json.dumps({"environments": {"prod": environment}}))
            measure([HIVEPLAN, "-C", folder / "other", "apply", *flags], 1)

    os.environ["BENCH_URL"] = url
    try:
        for more, runs in (10, 10), (990, 1000):
            record(more)
            compare(runs)
    finally:
        subprocess.run([LAB, "stop", PORT], check=True)


def many(folder: Path) -> None:
    (folder / "many").mkdir()
    for index in range(1000):
        (folder / f"many/{index}.yaml").write_text((ROOT / "plans/teams.yaml").read_text().replace("name: teams", f"name: p{index}"))
    ours = measure([HIVEPLAN, "check", folder / "many"], 7)
    theirs = measure([Path(sys.executable).with_name("check-jsonschema"), "--schemafile", ROOT / "schemas/plan.schema.json", *(folder / "many").iterdir()], 1)
    print(f"check of 1,000 plans: {ours.seconds:.3f} s on {ours.cores:.1f} cores; check-jsonschema {theirs.seconds:.1f} s; {theirs.seconds / ours.seconds:.0f} times faster")


def large_plan(pools: int, is_changed: bool) -> str:
    """The change drops, renames and alters a tenth of the pools each, and moves a fifth of the mappings."""
    names = [f"{'q' if is_changed and index % 10 == 1 else 'p'}{index}" for index in range(pools) if not (is_changed and index % 10 == 0)]
    lines = ["name: big", "status: active", "pools:"]
    for name in names:
        former = f", renamed_from: p{name[1:]}" if name[0] == "q" else ""
        lines.append(f"  {name}: {{fraction: rest, parallelism: {1 + (is_changed and name.endswith('2'))}{former}}}")
    by_number = {int(name[1:]): name for name in names}
    lines.append("mappings:")
    for user in range(pools * 10):
        number = user % pools + (is_changed and user % 10 in (0, 5))
        lines.append(f"  - {{users: [u{user}], pool: {by_number[number]}}}")
    return "\n".join(lines)


def diff(folder: Path) -> None:
    timings = []
    for pools in (200, 2000):
        (folder / "big.yaml").write_text(large_plan(pools, False))
        (folder / "big.sql").write_text(measure([HIVEPLAN, "compile", folder / "big.yaml"], 1).output)
        measure([HIVEPLAN, "rehearse", folder / "big.sql", "--dump-to", folder / "big.tsv"], 1)
        (folder / "big.yaml").write_text(large_plan(pools, True))
        timings.append(measure([HIVEPLAN, "diff", folder / "big.yaml", "--live", folder / "big.tsv"], 9))
    small, large = timings
    statements = large.output.count(";\n") - 1
    print(f"diff of 2,000 pools and 20,000 mappings ({statements} statements): {large.seconds:.3f} s in {large.mib:.0f} MiB; a tenth: {small.seconds:.3f} s; ratio {large.seconds / small.seconds:.1f}")


def estate(folder: Path, environments: int, plans: int, pools: int) -> Path:
    """Each plan extends one base. Returns a dump of the first environment, with every pool changed."""
    (folder / "plans").mkdir(parents=True)
    names = [f"e{index}" for index in range(environments)]
    (folder / "hiveplan.yaml").write_text("environments:\n" + "".join(f"  {name}: {{plans: plans/{name}}}\n" for name in names))
    (folder / "plans/_base.yaml").write_text("default_pool: p0\n")
    body = "".join(f"  p{index}: {{fraction: rest, parallelism: 1}}\n" for index in range(pools))
    for name in names:
        (folder / "plans" / name).mkdir()
        for index in range(plans):
            (folder / f"plans/{name}/{index}.yaml").write_text(f"extends: ../_base.yaml\nname: n{index}\nallow: [unreachable-pool]\npools:\n{body}")
    sql = measure([HIVEPLAN, "compile", folder / "plans/e0"], 1).output
    (folder / "live.sql").write_text(sql.replace("QUERY_PARALLELISM = 1", "QUERY_PARALLELISM = 2"))
    measure([HIVEPLAN, "rehearse", folder / "live.sql", "--dump-to", folder / "live.tsv"], 1)
    return folder / "live.tsv"


def company(folder: Path, teams: int) -> None:
    """Three plans in three environments, on one base. Each team has a weight and a file of its own."""
    names = ("dev", "staging", "prod")
    (folder / "hiveplan.yaml").write_text(
        "policies: [{name: all, kill_within: 4h, max_parallelism: 6}]\nenvironments:\n" + "".join(f"  {name}: {{plans: {name}}}\n" for name in names)
    )
    pools = "".join(f"  t{team}: {{weight: {1 + team % 3}, include: _t{team}.yaml}}\n" for team in range(teams))
    (folder / "_base.yaml").write_text(
        f"default_pool: t0\npool_defaults: {{triggers: [runaway]}}\ntriggers: {{runaway: {{when: ELAPSED_TIME > 4h, do: kill}}}}\npools:\n{pools}"
    )
    for team in range(teams):
        (folder / f"_t{team}.yaml").write_text(f"parallelism: 2\ngroups: [g{team}]\n")
    for name in names:
        (folder / name).mkdir()
        for plan in ("day", "night", "monthend"):
            (folder / name / f"{plan}.yaml").write_text(f"name: {plan}\nextends: ../_base.yaml\n")


Job = tuple[str, int, Callable[[int], float]]
"""What grows, its smaller size, and the CPU time at a size."""


def plan_jobs(folder: Path) -> list[Job]:
    """Each command that takes plans, on one large plan."""

    def on_plan(*arguments: str | Path, code: int = 0) -> Callable[[int], float]:
        def job(pools: int) -> float:
            (folder / "old.yaml").write_text(large_plan(pools, False))
            (folder / "new.yaml").write_text(large_plan(pools, True))
            (folder / "old.sql").write_text(measure([HIVEPLAN, "compile", folder / "old.yaml"], 1).output)
            (folder / "old.tsv").unlink(missing_ok=True)
            measure([HIVEPLAN, "rehearse", folder / "old.sql", "--dump-to", folder / "old.tsv"], 1)
            (folder / "noisy.tsv").write_text((folder / "old.tsv").read_text().replace("\n", "\nwhich: no hbase in (/usr/bin)\n"))
            gauges = ("numRunningQueries", "numQueuedQueries", "numParallelQueries")
            beans = [{"name": f"metrics:name=WM_p{index}_{gauge}", "Value": 1} for index in range(pools) for gauge in gauges]
            (folder / "jmx.json").write_text(json.dumps({"beans": beans}))
            return measure([HIVEPLAN, *arguments], 3, code).cpu

        return job

    def factor(plans: int) -> float:
        place = Path(tempfile.mkdtemp(dir=folder))
        estate(place, 3, plans, 10)
        # `factor` leaves a plan alone that has a base already.
        (place / "plans/_base.yaml").unlink()
        for file in place.glob("plans/*/*.yaml"):
            file.write_text(file.read_text().replace("extends: ../_base.yaml", "default_pool: p0"))
        run = measure([HIVEPLAN, "factor", place, "--diff"], 3)
        assert run.output.count("\n+extends:") == 3 * plans
        return run.cpu

    def queues(count: int) -> float:
        settings = {"queues": ",".join(f"q{index}" for index in range(count))} | {f"q{index}.capacity": f"{100 / count}" for index in range(count)}
        properties = "".join(f"<property><name>yarn.scheduler.capacity.root.{key}</name><value>{value}</value></property>\n" for key, value in settings.items())
        (folder / "capacity-scheduler.xml").write_text(f"<configuration>\n{properties}</configuration>\n")
        return measure([HIVEPLAN, "import", folder / "capacity-scheduler.xml", "--out", folder / f"queues{count}", "--force"], 3).cpu

    def resets(count: int) -> float:
        (folder / "resets.sql").write_text("".join(f"SET hivevar:v{index}=1;\n" for index in range(count)) + "RESET;\n" * count + "CREATE RESOURCE PLAN p;\n")
        return measure([HIVEPLAN, "rehearse", folder / "resets.sql"], 3).cpu

    old, new, live = folder / "old.yaml", folder / "new.yaml", folder / "old.tsv"
    commands = {
        "check": on_plan("check", old),
        "compile": on_plan("compile", old),
        "show": on_plan("show", old),
        "route": on_plan("route", old, "--user", "u1"),
        "rehearse": on_plan("rehearse", folder / "old.sql"),
        "import": on_plan("import", live, "--out", folder / "imported", "--force"),
        "diff": on_plan("diff", new, "--live", live),
        "diff with noise on every other line of the dump": on_plan("diff", old, "--live", folder / "noisy.tsv"),
        "diff --format markdown": on_plan("diff", new, "--live", live, "--format", "markdown"),
        "diff --reverse": on_plan("diff", new, "--live", live, "--reverse"),
        "status": on_plan("status", old, "--live", live, "--metrics", folder / "jmx.json"),
        "capacity": on_plan("capacity", old, "--cluster", ROOT / "examples/cluster/cluster.yaml", code=1),
    }
    return [
        *((f"pools with ten mappings each, {name}", 100, job) for name, job in commands.items()),
        ("plans in each of three environments, factor", 10, factor),
        ("YARN queues, import", 100, queues),
        ("variables and RESET statements, rehearse", 2000, resets),
    ]


def write_log(path: Path, queries: range, never_ends: Callable[[int], bool] = lambda _: False) -> None:
    """A query of half a second each second, each on a thread of its own."""
    with path.open("w") as file:
        for index in queries:
            second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(1_767_571_200 + index))
            messages = [f"Compiling command(queryId=q{index})", f"Executing command(queryId=q{index})", f"Subscribed to counters: [] for queryId: q{index}", "Dag name: d"]
            lines = [("001", message) for message in messages]
            if not never_ends(index):
                lines.append(("501", f"Completed executing command(queryId=q{index}); Time taken: 0.5 seconds"))
            file.writelines(f"{second},{ms}  INFO [HiveServer2-Background-Pool: Thread-{index}] ql.Driver: {message}\n" for ms, message in lines)


def history_jobs(folder: Path) -> list[Job]:
    """The commands that take a history."""
    plan, table = folder / "one.yaml", folder / "history.csv"
    plan.write_text("name: p\ndefault_pool: all\npools: {all: {fraction: 1, parallelism: 30}}")

    def never_ending(queries: int) -> float:
        write_log(folder / "hive.log", range(queries), lambda index: index % 5 == 0)
        run = measure([HIVEPLAN, "simulate", plan, "--history", folder / "hive.log", "--format", "json"], 3)
        assert json.loads(run.output)["incomplete"] == queries // 5
        return run.cpu

    def rotated(files: int) -> float:
        place = Path(tempfile.mkdtemp(dir=folder))
        for index in range(files):
            write_log(place / f"hive.log.{index}", range(20 * index, 20 * index + 20))
        return measure([HIVEPLAN, "simulate", plan, "--history", place], 3).cpu

    def on_queries(*arguments: str | Path) -> Callable[[int], float]:
        def job(queries: int) -> float:
            write_history(table, queries)
            return measure([HIVEPLAN, *arguments, "--history", table], 3).cpu

        return job

    def on_users(*arguments: str | Path) -> Callable[[int], float]:
        def job(users: int) -> float:
            """Each sends ten queries. One in ten is a loader, all share an application, and five share a group."""
            rng, lines = random.Random(1), ["submit_time,run_ms,user,groups,application,task_ms\n"]
            for index in range(10 * users):
                user = rng.randrange(users)
                run = round(rng.expovariate(1 / (200_000 if user % 10 == 0 else 2000)))
                lines.append(f"{1_767_571_200_000 + 3000 * index},{run},u{user},g{user % (users // 5)},jdbc,{4 * run}\n")
            table.write_text("".join(lines))
            return measure([HIVEPLAN, *arguments, "--history", table], 3).cpu

        return job

    def pools(count: int) -> float:
        (folder / "many.yaml").write_text(large_plan(count, False))
        table.write_text("submit_time,run_ms,user\n" + "".join(f"{1_767_571_200_000 + index},5000,u{index}\n" for index in range(10 * count)))
        return measure([HIVEPLAN, "simulate", folder / "many.yaml", "--history", table], 3).cpu

    return [
        ("queries in a log, of which a fifth never end, simulate", 4000, never_ending),
        ("rotated logs, simulate", 50, rotated),
        ("queries, simulate --format html", 20_000, on_queries("simulate", plan, "--format", "html")),
        ("queries, tune", 10_000, on_queries("tune", plan, "--goal", "all: p95 wait < 1s")),
        ("users with ten queries each, simulate --executors", 500, on_users("simulate", plan, "--executors", "100")),
        ("users with ten queries each, suggest", 500, on_users("suggest", "--ams", "10")),
        ("pools with ten queries each, simulate", 100, pools),
    ]


def timetable_jobs(folder: Path) -> list[Job]:
    """Each rule has a week and hours of its own. The history has a query in each week."""

    def job(command: str, count: int) -> float:
        place = Path(tempfile.mkdtemp(dir=folder))
        days = [datetime.date(2027, 1, 1) + datetime.timedelta(weeks=index) for index in range(count)]
        times = [f"{index // 60}:{index % 60:02}" for index in range(count)]
        rules = ", ".join(f"{{plan: day, dates: {day}..{day + datetime.timedelta(4)}, hours: 0{at}-1{at}}}" for day, at in zip(days, times))
        (place / "hiveplan.yaml").write_text(f"environments: {{prod: {{plans: plans, schedule: {{timezone: Europe/Berlin, default: night, rules: [{rules}]}}}}}}")
        (place / "history.csv").write_text("submit_time,run_ms,user\n" + "".join(f"{day}T12:00:00Z,1000,ann\n" for day in days))
        (place / "plans").mkdir()
        for name in ("day", "night"):
            (place / f"plans/{name}.yaml").write_text(f"name: {name}\ndefault_pool: a\npools: {{a: {{fraction: 1, parallelism: 2}}}}")
        return measure(["env", "-C", place, HIVEPLAN, *command.split()], 3).cpu

    commands = ["check", "compile", "schedule --at 2027-01-01", "schedule --format cron", "diff --live . --format markdown --at 2027-01-01", "simulate --env prod --history history.csv"]
    return [(f"dated rules, {command}", 24, functools.partial(job, command)) for command in commands]


def growth(folder: Path, words: str = "") -> None:
    """Ten times the job, in each way that a job can grow."""

    def update(plans: int, pools: int) -> float:
        runs = []
        for _ in range(5):
            place = Path(tempfile.mkdtemp(dir=folder))
            runs.append(measure([HIVEPLAN, "import", estate(place, 3, plans, pools), "--out", place / "plans/e0", "--update"], 1))
            assert runs[-1].output.count("\n+  p") == plans * pools
        return statistics.median(run.cpu for run in runs)

    def factor_among(folders: int) -> float:
        place = Path(tempfile.mkdtemp(dir=folder))
        for index in range(folders):
            (place / f"service{index}").mkdir()
            (place / f"service{index}/pod.yaml").write_text("kind: Pod\n")
        (place / ".git").mkdir()
        (place / "plans").mkdir()
        (place / "plans/day.yaml").write_text((ROOT / "plans/daytime.yaml").read_text())
        return measure([HIVEPLAN, "factor", place / "plans", "--diff"], 9).cpu

    def check_by_path(environments: int) -> float:
        place = Path(tempfile.mkdtemp(dir=folder))
        estate(place, environments, 3, 10)
        return measure([HIVEPLAN, "check", place / "plans"], 9).cpu

    def teams(count: int) -> float:
        place = Path(tempfile.mkdtemp(dir=folder))
        company(place, count)
        return measure([HIVEPLAN, "check", place], 21).cpu

    def fixable(teams: int, *flags: str) -> float:
        runs = []
        for _ in range(5):
            place = Path(tempfile.mkdtemp(dir=folder))
            company(place, teams)
            for team in range(teams):
                (place / f"_t{team}.yaml").write_text(f"paralelism: 2\ngroups: [g{team}]\n")
            runs.append(measure([HIVEPLAN, "check", place, *flags], 1, code=0 if flags else 1).cpu)
            assert ("parallelism" in (place / "_t0.yaml").read_text()) == bool(flags)
        return statistics.median(runs)

    def one_line(findings: int) -> float:
        (folder / "line.yaml").write_text("{name: p, " + ", ".join(f"wrong{index}: 1" for index in range(findings)) + "}")
        return measure([HIVEPLAN, "check", folder / "line.yaml"], 5, code=1).cpu

    jobs: list[Job] = [
        ("plans in each of three environments, import --update", 10, lambda plans: update(plans, 25)),
        ("pools, import --update", 100, lambda pools: update(1, pools)),
        ("folders of other tools in the repository, factor", 1000, factor_among),
        ("environments, check by path", 30, check_by_path),
        ("teams with a file each, in nine plans with policies, check", 25, teams),
        ("included files with a misspelt key each, check", 20, fixable),
        ("included files with a misspelt key each, check --fix", 20, lambda teams: fixable(teams, "--fix")),
        ("findings on one line, check", 1000, one_line),
    ]
    jobs = [job for job in jobs + plan_jobs(folder) + history_jobs(folder) + timetable_jobs(folder) if words in job[0]]
    assert jobs, f"no job has the words {words!r}"
    for what, size, job in jobs:
        small, large = job(size), job(10 * size)
        mark = f", above {MOST_GROWTH}" if large > MOST_GROWTH * small else ""
        print(f"{size} to {10 * size} {what}: {small:.3f} s to {large:.3f} s of CPU; ratio {large / small:.1f}{mark}", flush=True)


def write_history(path: Path, queries: int) -> None:
    """Poisson arrivals and exponential run times, with both pools 80% busy."""
    rng, now = random.Random(1), 1.7e12
    with path.open("w") as file:
        file.write("query_id,submit_time,run_ms,user\n")
        for index in range(queries):
            now += rng.expovariate(1 / 250)
            user, mean = ("tableau_svc", 5000) if rng.random() < 0.8 else (f"user{rng.randrange(100)}", 4000)
            file.write(f"q{index},{now:.0f},{rng.expovariate(1 / mean):.0f},{user}\n")


def simulate(folder: Path) -> None:
    (folder / "pools.yaml").write_text(
        "name: p\ndefault_pool: etl\nmappings: [{users: [tableau_svc], pool: bi}]\n"
        "pools: {bi: {fraction: 0.7, parallelism: 20}, etl: {fraction: 0.3, parallelism: 4}}"
    )
    command = [HIVEPLAN, "simulate", folder / "pools.yaml", "--history", folder / "history.csv", "--format", "json"]
    write_history(folder / "history.csv", 1_000_000)
    million, theirs = measure(command, 5), measure([sys.executable, ROOT / "benches/simpy_model.py", folder / "history.csv"], 1)
    for pool, wait in json.loads(theirs.output).items():
        assert math.isclose(json.loads(million.output)["plans"][0]["pools"][pool]["wait_ms"]["mean"], wait, rel_tol=1e-9), pool
    write_history(folder / "history.csv", 10_000_000)
    ten = measure(command, 3)
    print(f"simulate of one million queries: {million.seconds:.2f} s; SimPy {theirs.seconds:.1f} s; {theirs.seconds / million.seconds:.0f} times faster, with equal mean waits")
    print(f"simulate of ten million: {ten.seconds:.2f} s in {ten.mib:.0f} MiB; ratio {ten.seconds / million.seconds:.1f}")


def write_mixed_day(path: Path, seed: int, scale: int = 1) -> None:
    """Dashboards and 30 analysts in office hours, and six loaders all day. `scale` makes it that many days."""
    rng, rows = random.Random(seed), []
    for count, users, median, hours in [(8000, ["tableau"], 3, (8, 18)), (2400, [f"analyst{index}" for index in range(30)], 12, (8, 18)), (600, [f"etl{index}" for index in range(6)], 600, (0, 24))]:
        for _ in range(count * scale):
            at = rng.randrange(scale) * 24 + rng.uniform(*hours)
            rows.append((1_767_571_200_000 + round(at * 3.6e6), round(1000 * median * rng.lognormvariate(0, 0.8)), rng.choice(users)))
    path.write_text("submit_time,run_ms,user\n" + "".join(f"{at},{run},{user}\n" for at, run, user in sorted(rows)))


def judge_suggestion(folder: Path, what: str, ams: int) -> None:
    """Suggests from first.csv, and replays second.csv. The waits are worked out here, on Hive's routing by user."""
    plan = folder / "suggested.yaml"
    plan.write_text(measure([HIVEPLAN, "suggest", "--history", folder / "first.csv", "--ams", str(ams)], 1).output)
    measure([HIVEPLAN, "check", plan, "--deny", "warnings"], 1)
    rows = [(int(at), int(run), user) for at, run, user in (line.split(",") for line in (folder / "second.csv").read_text().split()[1:])]
    routes = {user: json.loads(measure([HIVEPLAN, "route", plan, "--user", user, "--format", "json"], 1).output)["pool"] for user in {row[2] for row in rows}}
    pools = json.loads(measure([HIVEPLAN, "simulate", plan, "--history", folder / "second.csv", "--format", "json"], 1).output)["plans"][0]["pools"]

    def p95_waits(free: dict[str, list[int]], pool_of: Callable[[str], str]) -> list[float]:
        waits: dict[bool, list[int]] = {False: [], True: []}
        for at, run, user in sorted(rows):
            start = max(at, heapq.heappop(free[pool_of(user)]))
            heapq.heappush(free[pool_of(user)], start + run)
            waits[run > 30_000].append(start - at)
        return [sorted(own)[math.ceil(len(own) * 0.95) - 1] / 1000 for own in waits.values()]

    shared = p95_waits({"all": [0] * ams}, lambda _: "all")
    split = p95_waits({name: [0] * pool["parallelism"] for name, pool in pools.items()}, routes.__getitem__)
    killed = sum(pool["killed"] for pool in pools.values())
    print(f"{what}, {ams} AMs, {len(pools)} pools: p95 wait up to 30 s: {shared[0]:.1f} s to {split[0]:.1f} s; longer: {shared[1]:.1f} s to {split[1]:.1f} s; killed {killed}")


def suggest(folder: Path) -> None:
    write_mixed_day(folder / "first.csv", 1)
    write_mixed_day(folder / "second.csv", 2)
    for ams in (10, 12):
        judge_suggestion(folder, "a mixed day", ams)
    apart(write_mixed_day, folder / "first.csv", 1, 91)
    ours = measure([HIVEPLAN, "suggest", "--history", folder / "first.csv", "--ams", "12"], 3)
    replay = measure([HIVEPLAN, "simulate", folder / "suggested.yaml", "--history", folder / "first.csv"], 3)
    print(f"suggest on a million queries: {ours.seconds:.2f} s in {ours.mib:.0f} MiB; {ours.seconds / replay.seconds:.1f} times one replay")


def traces(folder: Path) -> None:
    """HIVEPLAN_TRACES is a folder with the two public traces. Each is cut in half by time."""
    source = Path(os.environ["HIVEPLAN_TRACES"])
    cab = [line.split(",") for line in (source / "cab-snowflake-1h.csv").read_text().splitlines()[1:]]
    swim = [line.split() for line in (source / "swim-fb-2009-24h.tsv").read_text().splitlines()]
    # SWIM has no run times and no users: a job takes 2 s and its bytes at 1 GB/s, and all are one user's.
    for what, rows, sizes in [
        ("CAB", [(int(row[5]), int(row[7]), f"tenant{row[3]}") for row in cab], (20, 28)),
        ("SWIM", [(int(row[1]) * 1000, 2000 + sum(map(int, row[3:6])) // 10**6, "all") for row in swim], (3,)),
    ]:
        middle = (min(rows)[0] + max(rows)[0]) / 2
        for name, is_late in (("first", False), ("second", True)):
            (folder / f"{name}.csv").write_text("submit_time,run_ms,user\n" + "".join(f"{at},{run},{user}\n" for at, run, user in rows if (at > middle) == is_late))
        for ams in sizes:
            judge_suggestion(folder, what, ams)


def log(folder: Path) -> None:
    text, timings = (ROOT / "tests/data/logs/hive4.log").read_text(), []
    for copies in (1000, 10_000):
        with (folder / "hive.log").open("w") as file:
            file.writelines(text.replace("root_2026", f"q{copy}_") for copy in range(copies))
        timings.append(measure([HIVEPLAN, "simulate", ROOT / "plans/daytime.yaml", "--history", folder / "hive.log"], 3))
    small, large = timings
    print(f"a log of {len(text) // 100} MB: {large.seconds:.2f} s in {large.mib:.0f} MiB; a tenth: {small.seconds:.2f} s; ratio {large.seconds / small.seconds:.1f}")


def on_call(folder: Path) -> None:
    text, file = (ROOT / "tests/data/logs/hive4.log").read_text(), folder / "hive.log"
    ends = ("Completed executing", "has been interrupted", "Returning sessionId", "KillQuery")
    endless = "".join(line for line in text.splitlines(keepends=True) if not any(end in line for end in ends))
    for kind, every_other in ("", text), (", half of whose queries never end", endless):
        timings = []
        for copies in (1850, 18_500):
            with file.open("w") as log_file:
                # Each has threads of its own, so that no later query shows that it is over.
                texts = ((every_other if copy % 2 else text).replace("Thread-", f"Thread-{copy}0") for copy in range(copies))
                log_file.writelines(own.replace("root_2026", f"q{copy}_") for copy, own in enumerate(texts))
            timings.append([measure([HIVEPLAN, *command, file], 3) for command in (["report", "--history"], ["status", "--log"])])
        for name, small, large in zip(("report", "status --log"), *timings):
            size = f"{file.stat().st_size / 1e9:.2f} GB{kind}"
            print(f"{name} on {size}: {large.seconds:.2f} s in {large.mib:.0f} MiB; ratio to a tenth {large.seconds / small.seconds:.1f}", flush=True)


def lsp(folder: Path) -> None:
    """HIVEPLAN_BENCH_PLAN is the plan file to edit. Without it, the base of a company of 25 teams."""
    company(folder, 25)
    (folder / "_base.yaml").write_text((folder / "_base.yaml").read_text().replace("pool_defaults: {", "pool_defaults: {parallelism: 1, "))
    file, schema = Path(os.environ.get("HIVEPLAN_BENCH_PLAN", folder / "_base.yaml")).resolve(), ROOT / "schemas/plan.schema.json"
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "yaml-language-server"], check=True)
    ours = editor.latency([HIVEPLAN, "lsp"], file, schema)
    theirs = editor.latency([folder / "node_modules/.bin/yaml-language-server", "--stdio"], file, schema)
    print(f"from a change to its findings: {ours * 1000:.1f} ms; yaml-language-server {theirs * 1000:.0f} ms; {theirs / ours:.0f} times faster")


def pools(folder: Path) -> None:
    for kind in ("random", "bursts"):
        real_pools.run(HIVEPLAN, LAB, Path(tempfile.mkdtemp(dir=folder)), kind)


def limits(folder: Path) -> None:
    levels = "".join(f"a{level}: &a{level} [{','.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12))
    (folder / "bomb.yaml").write_text("a0: &a0 [x]\n" + levels)
    (folder / "deep.yaml").write_text("name: p\npools: " + "{a: {pools: " * 100_000)
    with (folder / "line").open("w") as file:
        file.truncate(1 << 30)
    plan = ROOT / "plans/daytime.yaml"
    cases = [["check", folder / "bomb.yaml"], ["check", folder / "deep.yaml"], ["diff", plan, "--live", folder / "line"], ["simulate", plan, "--history", folder / "line"]]
    timings = [measure([HIVEPLAN, *case], 3, code=1) for case in cases]
    print(f"slowest refusal: {max(timing.seconds for timing in timings):.2f} s; most memory: {max(timing.mib for timing in timings):.0f} MiB")


BENCHMARKS: dict[str, Callable[[Path], None]] = {run.__name__: run for run in (check, apply, many, diff, growth, limits, simulate, suggest, log, on_call, lsp, pools, traces)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or [name for name in BENCHMARKS if name != "traces" or "HIVEPLAN_TRACES" in os.environ]:
            place = Path(tempfile.mkdtemp(dir=scratch))
            if name.startswith("growth="):
                apart(growth, place, name.removeprefix("growth="))
            else:
                apart(BENCHMARKS[name], place)
