"""What a reviewer does at the page."""

from playwright.sync_api import expect

from olclassify.store import labels


def sign_in(page, desk, name="First reviewer", token=None):
    page.goto(f"{desk.url}/review")
    page.get_by_label("Your name").fill(name)
    page.locator("#token").fill(token or (desk.program.home / "review-token").read_text())
    page.get_by_role("button", name="Start", exact=True).click()
    if not token:
        expect(page.locator("#who")).to_have_text(name)


def row(page, proposal):
    return page.locator("#questions li", has=page.locator(f".proposal:text-is('{proposal}')"))


def press(page, *keys):
    for key, outcome in zip(keys[::2], keys[1::2], strict=True):
        page.keyboard.press(key)
        expect(page.locator("#message")).to_contain_text(outcome)


def known(keyed, work=9):
    return labels.of_works(keyed[0], [work])[work]
