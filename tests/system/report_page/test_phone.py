"""The page on a narrow screen, by touch and by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.system.report_page.driver import (
    LABELS,
    SCORES,
    button,
    control,
    headline,
    row,
    section,
    table,
    upload,
)

SCREEN = {"width": 320, "height": 640}


@pytest.fixture
def phone(browser, server):
    with browser.new_context(viewport=SCREEN, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto(server.url)
        yield page


def swipe_up(page, locator):
    locator.evaluate("(node) => node.scrollIntoView({ block: 'center' })")
    box, touch = locator.bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    start = page.evaluate("scrollY")
    for step, kind in enumerate(["touchStart", *["touchMove"] * 10]):
        point = {"x": x, "y": y - 15 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    return start


def test_the_report_comes_into_view_and_can_be_read(phone):
    button(phone, "Try an example").tap()
    expect(headline(phone)).to_be_in_viewport(ratio=1)
    expect(phone.locator(".js-plotly-plot")).to_have_count(4)
    assert phone.evaluate("document.documentElement.scrollWidth") == SCREEN["width"]

    last_cell = row(phone, "Models", "p_boosted").get_by_role("cell").last
    last_cell.scroll_into_view_if_needed()
    assert table(phone, "Models").evaluate("(node) => node.parentElement.scrollLeft") > 200
    expect(row(phone, "Models", "p_boosted").get_by_role("rowheader")).to_be_in_viewport(ratio=0.9)

    start = swipe_up(phone, phone.locator(".reliability"))
    phone.wait_for_function("(start) => scrollY > start + 100", arg=start)


def test_a_refusal_comes_into_view(phone):
    upload(phone, {"label": LABELS, "p": SCORES, "change": [-1] * 8})
    expect(headline(phone)).to_be_in_viewport()
    control(phone, "Weights").evaluate("(node) => node.scrollIntoView({ block: 'end' })")
    control(phone, "Weights").select_option("change")
    expect(phone.locator(".problem")).to_be_in_viewport(ratio=0.99)


def test_a_long_id_leaves_the_loss_in_sight(phone):
    upload(phone, {"label": LABELS, "p": SCORES, "id": [f"{at}{'x' * 150}" for at in range(8)]})
    worst = section(phone, "Worst records")
    expect(worst).to_contain_text("xxx")
    worst.evaluate("(node) => node.scrollIntoView()")
    expect(worst.get_by_role("cell", name="1.2040").first).to_be_in_viewport(ratio=0.99)


def test_a_long_name_does_not_widen_the_page(phone):
    upload(phone, {"label": LABELS, "p": SCORES, f"p_{'x' * 150}": SCORES})
    expect(section(phone, "Comparisons")).to_contain_text("xxx")
    assert phone.evaluate("document.documentElement.scrollWidth") == SCREEN["width"]


def test_it_works_by_keyboard(home):
    def tab_to(target):
        for _ in range(20):
            home.keyboard.press("Tab")
            if target.evaluate("(node) => node === document.activeElement"):
                return
        pytest.fail("Tab does not reach the control")

    home.set_viewport_size(SCREEN)
    tab_to(button(home, "Try an example"))
    home.keyboard.press("Enter")
    expect(home.locator(".js-plotly-plot")).to_have_count(4)
    tab_to(box := home.get_by_role("checkbox", name="p_forest"))
    home.keyboard.press("Space")
    expect(home.locator(".js-plotly-plot")).to_have_count(3)
    expect(box).to_be_focused()
