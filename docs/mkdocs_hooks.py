"""Put into the site the pictures, sample files and notebooks that lie outside docs/."""

from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
FOLDERS = ("assets", "notebooks")


def on_files(files, config):
    for folder in FOLDERS:
        for path in sorted((ROOT / folder).glob("[!.]*.*")):
            files.append(File.generated(config, f"{folder}/{path.name}", abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, **_):
    """In the site those folders are one level nearer to a page than in the repository."""
    for folder in FOLDERS:
        markdown = markdown.replace(f"../{folder}/", f"{folder}/")
    return markdown
