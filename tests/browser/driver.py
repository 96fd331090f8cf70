"""The dashboard as a user handles it, and what is drawn on it."""

import json
import re

from playwright.sync_api import expect

expect.set_options(timeout=20_000)


class Driver:
    def __init__(self, page):
        self.page = page
        self.headline = page.locator(".headline .text")
        self.advice = page.locator(".advice .text")
        # The first page of a fresh install waits for the compiler.
        expect(self.headline).to_contain_text(re.compile("learned|untrained"), timeout=120_000)
        self.until(lambda: self.plot("kNN error").evaluate("canvas => canvas.paints"))

    def slider(self, name):
        return self.page.locator(f'input[type=range][aria-label*="{name}"]')

    def drag(self, name, *fractions, steps=4):
        """Press on a slider at the first fraction of its track, and move through the rest."""
        self.slider(name).scroll_into_view_if_needed()
        box = self.slider(name).bounding_box()
        xs = [box["x"] + 8 + (box["width"] - 16) * fraction for fraction in fractions]
        y = box["y"] + box["height"] / 2
        self.page.mouse.move(xs[0], y)
        self.page.mouse.down()
        for x in xs[1:]:
            self.page.mouse.move(x, y, steps=steps)
        self.page.mouse.up()

    def reading(self, name):
        return self.slider(name).get_attribute("aria-valuetext")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()

    def choose(self, label, option):
        select = self.page.get_by_role("combobox", name=label)
        starting = re.compile(f"^{re.escape(option)}")
        select.locator("option").filter(has_text=starting).first.wait_for(state="attached")
        texts = select.locator("option").all_text_contents()
        select.select_option(label=next(text for text in texts if text.startswith(option)))

    def iteration(self):
        return int(re.match(r"\d+", self.reading("Iteration")).group())

    def expect_iteration(self, pattern):
        expect(self.slider("Iteration")).to_have_attribute(
            "aria-valuetext", re.compile(pattern), timeout=60_000
        )

    def reach(self, iteration):
        self.until(lambda: self.iteration() >= iteration)

    def finish(self):
        self.expect_iteration("finished")

    def pause(self):
        self.press("Pause")
        expect(self.page.get_by_role("button", name="Play", exact=True)).to_be_visible()
        self.settle()

    def settle(self):
        """Wait until no frame has been painted for a while."""
        last = None
        while (now := self.painted()) != last:
            last = now
            self.page.wait_for_timeout(400)

    def until(self, condition, tries=600):
        for _ in range(tries):
            if condition():
                return
            self.page.wait_for_timeout(50)
        raise AssertionError("The page never reached the expected state.")

    def painted(self):
        return int(self.page.locator("[data-painted]").get_attribute("data-painted"))

    def errors(self):
        """The headline's plain and learned error."""
        return tuple(map(float, re.findall(r"([\d.]+) %", self.headline.text_content() or "")))

    def plot(self, label):
        return self.page.locator(f'canvas[aria-label="{label}"]')

    def layers(self, plot, kind):
        """The layers of one kind that a plot last painted."""
        script = """(canvas, kind) => JSON.stringify(
            canvas.scene.layers.filter((layer) => layer.kind == kind),
            (key, value) => key == "levels" ? 0 : ArrayBuffer.isView(value) ? [...value] : value)"""
        return json.loads(self.plot(plot).evaluate(script, kind))

    def curve(self, plot, name):
        return next(line["y"] for line in self.layers(plot, "line") if line["name"] == name)

    def marks(self):
        return [(r["x"], r["text"]) for r in self.layers("kNN error", "rule") if r["text"]]

    def heatmap(self):
        return self.layers("Heatmap", "image")[0]

    def pixels(self, plot):
        self.until(lambda: not self.plot(plot).evaluate("canvas => canvas.isGliding"))
        return self.plot(plot).evaluate("canvas => canvas.toDataURL()")

    def position(self, plot, x, y):
        """The place on the page of a point in a plot's data space."""
        script = """(canvas, [x, y]) => {
            const box = canvas.getBoundingClientRect()
            return [box.x + canvas.frame.sx(x), box.y + canvas.frame.sy(y)]
        }"""
        return self.plot(plot).evaluate(script, [x, y])
