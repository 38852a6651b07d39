"""Steps that the browser tests share."""

import json

WITH_MODEL = "?source=model&prompt=The old lighthouse&max_tokens=8"
PHONE = {"viewport": {"width": 390, "height": 740}}


def expect(page, selector):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect(page.locator(selector))


def shows(page, selector, text):
    expect(page, selector).to_contain_text(text)


def labels(page, box="#tokens"):
    return page.locator(f"{box} .token").all_inner_texts()


def text_in(page):
    return "".join(labels(page)).replace("·", " ").replace("↵", "\n").removesuffix("</s>").removesuffix("<|im_end|>")


def written(page):
    shows(page, "#ending", ";")
    return labels(page)


def write(page):
    page.click("[data-view=text]")
    page.click("#write")
    return written(page)


def branch(page, position):
    page.click(f"#tokens-{position}")
    page.click("#alternatives button[aria-pressed=false]:enabled >> nth=0")
    return written(page)


def write_both(page):
    page.click("#write-both")
    expect(page, "#stop-both").to_be_disabled()
    return labels(page, "#tokens-a"), labels(page, "#tokens-b")


def link_of(page):
    """Once the address has caught up."""
    page.wait_for_timeout(250)
    return page.evaluate("location.href")


def reload(page):
    link_of(page)
    page.reload()
    page.wait_for_selector("body.ready")


def copied(page, button):
    """Firefox lets no test read the clipboard, so this notes what the page hands it."""
    page.evaluate("() => { window.copied = null; navigator.clipboard.writeText = async (text) => { copied = text; }; }")
    page.click(button)
    shows(page, "#status", "Copied")
    text = page.evaluate("window.copied")
    page.wait_for_selector("#status:empty", state="attached")
    return text


def saved(page, button):
    """Firefox's driver reports no download, so there this notes what the page hands the browser."""
    if page.context.browser.browser_type.name == "chromium":
        with page.expect_download() as download:
            page.click(button)
        return download.value.path().read_text(encoding="utf-8")
    page.evaluate(
        """() => {
          window.saved = null;
          URL.createObjectURL = (blob) => { window.saved = blob; return "#"; };
          HTMLAnchorElement.prototype.click = () => {};
        }"""
    )
    page.click(button)
    page.wait_for_function("() => window.saved")
    return page.evaluate("window.saved.text()")


def saved_json(page, button):
    return json.loads(saved(page, button))


def is_in_sight(page, selector):
    """Whether its middle is on the screen, with nothing over it."""
    return page.locator(selector).first.evaluate(
        """(element) => {
          const box = element.getClientRects()[0];
          const found = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
          return element.contains(found) || Boolean(found?.closest("svg")?.contains(element));
        }"""
    )
