"""Choosing a moment or a range on the timeline."""

from pytest import approx

from browsing import ActionChains, Keys, check_figure
from made_up import DURATION, INSTANTS, SECOND, TRAINING, made_up
from programs import MIB


def bytes_at(index):
    return [sum(history[index : index + 1]) * MIB for _, history in TRAINING]


def marked_seconds(page, selector):
    return [DURATION * (at.left + at.right) / 2 for at in page.places(selector)]


def check_moment(page, index):
    check_figure(page.chosen_view(), INSTANTS[index] * SECOND)
    assert marked_seconds(page, "line.instant") == approx([INSTANTS[index]], abs=0.02)
    (dot,) = page.places("circle.instant")
    height = sum(bytes_at(index)) / page.data["memories"][0]["peak_bytes"]
    assert (dot.top + dot.bottom) / 2 == approx(height, abs=0.02)
    page.expect_values(bytes_at(index))
    assert page.check_graph()


def check_range(page, *seconds):
    (shade,) = page.places("rect.range")
    assert (DURATION * shade.left, DURATION * shade.right) == approx(seconds, abs=0.02)


def test_a_click_shows_the_moment_of_its_interval(show):
    page = show(made_up())
    # The clicks at 2.1 s and 7.9 s are nearer to the instant of another interval than to their own.
    for fraction, index in [(0.09, 0), (0.21, 2), (0.79, 3), (0.99, 4)]:
        page.drag(fraction)
        check_moment(page, index)
    check_range(page, 8, 10)


def test_a_drag_shows_the_fullest_moment_in_its_range(show):
    page = show(made_up())
    page.drag(0.05, 0.15, 0.5)
    check_moment(page, 2)
    check_range(page, 0, 8)
    page.drag(0.15, -0.03)
    check_moment(page, 1)
    check_range(page, 0, 2)


def test_a_range_shows_what_rose_in_it(show):
    page = show(made_up())
    page.drag(0.15, 0.9)
    page.click("#views label", "Rise in the range")
    assert marked_seconds(page, "line.instant") == approx([1.75, 9.5], abs=0.02)
    page.expect_values([0, 0, 0, 70 * MIB, 0])
    assert page.check_graph()


def test_the_keyboard_chooses_moments_and_ranges(show):
    page = show(made_up())
    page.press(Keys.TAB, Keys.ARROW_LEFT)
    check_moment(page, 1)
    page.press(Keys.END, Keys.ARROW_RIGHT)
    check_moment(page, 4)
    assert page.one("#timeline").get_attribute("aria-valuetext") == "196 MiB at 9.5 s"
    shifted = ActionChains(page.driver).key_down(Keys.SHIFT)
    shifted.send_keys(Keys.ARROW_LEFT * 3).key_up(Keys.SHIFT).perform()
    check_moment(page, 2)
    check_range(page, 1, 10)
    page.press(Keys.HOME)
    check_moment(page, 0)


def test_a_moment_can_be_left(show):
    page = show(made_up())
    for leave in (lambda: page.press(Keys.ESCAPE), page.one("#clear").click):
        page.drag(0.9)
        leave()
        assert page.chosen_view() == "At the peak"
        assert len(page.all("#views label")) == 5 and not page.places("#marks *")
        assert page.check_graph()


def test_the_moments_of_a_real_program_can_be_walked(page):
    moments = page.data["memories"][0]["moments"]
    page.one("#timeline").send_keys(Keys.HOME)
    assert len(moments) > 1
    for index, moment in enumerate(moments):
        check_figure(page.text("#shown"), moment["bytes"])
        page.expect_values(sum(s["history"][index : index + 1]) for s in page.data["stacks"])
        page.check_graph()
        page.press(Keys.ARROW_RIGHT)
