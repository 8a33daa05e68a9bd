"""What a person does on the page."""

from playwright.sync_api import expect


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def row_of(page, name):
    return page.locator("#files li").filter(has=page.get_by_text(name, exact=True))


def search(page, words, name):
    """Gives the row of the file `name`, once the list holds nothing that lacks the words."""
    page.get_by_label("Search").fill(words)
    others = page.locator("#files .label").filter(has_not_text=words.split()[0])
    expect(others).to_have_count(0)
    expect(row_of(page, name)).to_be_visible()
    return row_of(page, name)


def open_tab(page, name):
    if page.is_phone:
        page.locator("nav").get_by_role("button", name=name).click()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    button(page, "Open").click()


def drop(page, name, content):
    carried = page.evaluate_handle(
        """([bytes, name]) => {
            const carried = new DataTransfer()
            carried.items.add(new File([new Uint8Array(bytes)], name))
            return carried
        }""",
        [list(content), name],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": carried})


def position(view):
    return float(view.get_by_role("slider").get_attribute("aria-valuenow"))


def drawn_height(canvas, fraction):
    """Of a waveform, at a fraction of its width."""
    return canvas.evaluate(
        """(canvas, at) => canvas.getContext("2d")
            .getImageData(at * canvas.width, 0, 1, canvas.height).data
            .filter((value, index) => index % 4 === 3 && value > 127).length / canvas.height""",
        fraction,
    )


def drag_across(page, slider, start, end):
    """From one fraction of its width to another."""
    slider.hover()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 20, steps=4)
    page.mouse.up()
