import json
import os
import re


def test_a_seed_gives_the_same_log_under_any_hash_seed_and_in_any_process(office):
    def lines(hash_seed, jobs):
        arguments = ("simulate", "--seed", 7, "--runs", 6, "--jobs", jobs, "--json")
        process = office.start(*arguments, env=os.environ | {"PYTHONHASHSEED": hash_seed})
        return [json.loads(line) for line in process.communicate()[0].splitlines()]

    first = lines("1", jobs=1)

    assert first == lines("2", jobs=2)
    assert [(line["seed"], line["violations"]) for line in first] == [(n, []) for n in range(7, 13)]
    assert len({line["digest"] for line in first}) == 6


def test_many_runs_end_with_what_they_reached_and_with_the_plain_loop(office):
    shown = office.run("simulate", "--runs", 5, "--profile", "network").stdout

    assert re.search(r"sending: Acked +[1-9]", shown)
    assert re.search(r"closed: our content +\d", shown)
    assert re.search(r"\ngisrelay +0 +0 +0 .*\nplain loop +[1-9]", shown)
    assert "Seeds 0 to 4: 5 passed, 0 failed" in shown


def test_one_workload_can_be_forced_and_a_month_has_no_plain_loop(office):
    shown = office.run("simulate", "--runs", 2, "--workload", "month", "--profile", "calm").stdout

    assert re.search(r"asking: PageRead +[1-9]", shown)
    assert "plain loop" not in shown


def test_a_failure_tells_its_story_and_how_to_see_it_again(office):
    arguments = ("--profile", "network", "--without", "runs-a-guid-once", "--runs", 5)

    shown = office.run("simulate", *arguments, code=1).stdout

    headline = re.search(r"Seed \d+ breaks no-duplicates: record .*", shown)[0]
    assert re.search(r"day +1 00:\d\d:\d\d.\d+ +GIS +creates account", shown)
    again = re.search(r"Again: gisrelay (.*)", shown)[1]
    assert headline in office.run(*again.split(), code=1).stdout
