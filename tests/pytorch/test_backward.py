"""A backward pass runs on another thread, and its tensors belong to the line that started it."""

import pytest


@pytest.fixture
def script(script):
    """A program has tensors before its first backward pass, and a profile starts with them."""
    return lambda text: script(f"        torch.empty(KIB){text}")


@pytest.mark.parametrize("release", ["new", "old"])
def test_each_call_of_backward_has_its_gradients(script):
    job = script("""
        def step(size):
            return torch.backward(size, size)  # holds 16

        first = step(2 * MIB)  # holds 4
        second = step(6 * MIB)  # holds 12
        third = torch.backward(10 * MIB)  # holds 10
    """)
    job.profile().says(rf"16 MiB .* step {job.at('holds 16')}")
    job.assert_marks()


def test_a_hook_on_the_worker_has_its_own_line_within_the_callers(script):
    job = script("""
        def hook():
            torch.empty(4 * MIB).abandon()  # holds 4

        gradients = torch.backward(2 * MIB, hook)  # holds 6
    """)
    job.profile().says(rf"4 MiB .* hook {job.at('holds 4')} < \S+ {job.at('holds 6')}")
    job.assert_marks()


def test_two_threads_in_backward_each_have_their_own_gradients(script):
    job = script("""
        def second_caller():
            gradients.extend(torch.backward(*[6 * MIB] * 5))  # holds 30

        def start_second_caller():
            second.start()
            while not torch.waiting_nodes():
                time.sleep(0.001)

        gradients, second = [], threading.Thread(target=second_caller)
        gradients += torch.backward(start_second_caller, *[2 * MIB] * 10)  # holds 20
        second.join()
    """)
    job.profile()
    job.assert_marks()


def test_a_pass_that_the_worker_starts_is_within_the_outer_one(script):
    job = script("""
        def recompute():
            gradients.extend(torch.backward(4 * MIB, 6 * MIB))  # holds 10

        gradients = []
        gradients += torch.backward(2 * MIB, recompute, 8 * MIB)  # holds 20
    """)
    job.profile()
    job.assert_marks()


def test_a_pass_on_the_callers_own_thread_has_the_callers_frames_once(script):
    job = script("""
        gradients = torch.backward(2 * MIB, on_cpu=True)  # holds 2
    """)
    job.profile()
    job.assert_marks()
    page = job.page()
    (stack,) = [stack for stack in page["stacks"] if stack["peak_bytes"]]
    assert [page["frames"][number]["file"] for number in stack["frames"]].count(str(job.path)) == 1


def test_an_exception_passes_through_and_leaves_nothing_behind(script):
    job = script("""
        torch.settings.limit = 100 * MIB
        for step in range(100):
            try:
                torch.backward(2 * MIB, 200 * MIB)  # holds 0
                sys.exit("There was no exception.")
            except torch.OutOfMemoryError:
                pass
        gradients = torch.backward(2 * MIB, 8 * MIB)  # holds 10
    """)
    job.profile().says(f"out of memory: .*200 MiB .*{job.at('holds 0')}")
    job.assert_marks()
