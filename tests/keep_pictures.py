"""Retake the README's animation and the manual's pictures: `python -m tests.keep_pictures`."""

from pathlib import Path

from histolearn_app.pages.export.gif import animated_gif
from histolearn_app.pages.export.storyboard import chosen_frames, shots
from histolearn_app.state.store import Store
from histolearn_app.training.run import Run
from tests.browser.harness import open_watched_page, running_browser, running_server

ASSETS = Path(__file__).parents[1] / "assets"
LINKS = {
    "dashboard.png": "",
    "inside.png": "?row=3&panels=transport/headline/equation,merged/bins,confusion",
}


def film():
    run = Run(Store().recipe())
    while not run.finished:
        run.advance()
    progress = run.progress()
    (ASSETS / "training.gif").write_bytes(animated_gif(shots(progress, chosen_frames(progress))))


def photograph():
    with running_server() as server, running_browser() as browser:
        for name, link in LINKS.items():
            page, _ = open_watched_page(browser, server.url + link)
            page.locator('[aria-valuetext*="finished"]').wait_for(timeout=120_000)
            page.wait_for_timeout(1500)  # for the last glide
            page.screenshot(path=ASSETS / name)


if __name__ == "__main__":
    film()
    photograph()
