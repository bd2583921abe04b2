"""Random allocations, frees and passes, against the script's own account of them."""

import json

import pytest

SITES = ["first site", "second site", "third site", "fourth site"]
SCRIPT = """
    import json, random
    seed, thread_count, torch.settings.is_expandable = map(int, sys.argv[1:])
    sites = [
        lambda size: torch.empty(size),  # first site
        lambda size: torch.empty(size),  # second site
        lambda size: torch.backward(size)[0],  # third site
        lambda size: torch.backward(size)[0],  # fourth site
    ]
    live, made, states = [[] for _ in range(thread_count)], [], []
    torch.empty(512)

    def bytes_of_sites():
        entries = [entry for own in live for entry in own]
        return [sum(size for site, size, _ in entries if site == i) for i in range(len(sites))]

    def step(choose, own):
        if choose.random() < 0.03:
            torch.empty_cache(0)
        elif choose.random() < len(own) / 20:
            own.pop(choose.randrange(len(own)))
        else:
            site, size = choose.randrange(len(sites)), 512 * int(2 ** choose.uniform(0, 16))
            own.append((site, size, sites[site](size)))
            made.append(site)

    def work(number):
        choose = random.Random(100 * seed + number)
        for _ in range(2000 // thread_count):
            step(choose, live[number])
            states.append((torch.totals(0).reserved, torch.totals(0).allocated, bytes_of_sites()))

    threads = [threading.Thread(target=work, args=[number]) for number in range(thread_count)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    [tensor.abandon() for own in live for _, _, tensor in own]
    print(json.dumps({
        "allocations": [made.count(i) for i in range(len(sites))],
        "left_bytes": bytes_of_sites(),
        "peaks": [state[2] for state in states if state[:2] == max(states)[:2]],
        "reserved": torch.totals(0).reserved,
        "most_reserved": torch.totals(0).most_reserved,
    }))
"""


@pytest.mark.parametrize("expandable", [0, 1], ids=["plain", "expandable"])
@pytest.mark.parametrize("seed, threads", [(1, 1), (2, 1), (3, 4)])
def test_the_profile_agrees_with_the_scripts_account(script, seed, threads, expandable):
    def of_sites(measure):
        return [page.total(measure, file=str(job.path), line=job.line(site)) for site in SITES]

    job = script(SCRIPT)
    account = json.loads(job.profile(seed, threads, expandable).out)
    page = job.page()
    assert not page["notes"]
    assert of_sites("allocations") == account["allocations"]
    assert of_sites("left_bytes") == account["left_bytes"]
    assert page.total("left_bytes") == account["reserved"]
    assert page.total("peak_bytes") == account["most_reserved"]
    assert sum(of_sites("peak_bytes")) + job.cached("peak_bytes") == account["most_reserved"]
    # Only a single thread sees every state.
    assert threads > 1 or of_sites("peak_bytes") in account["peaks"]
