site_name: histolearn
site_description: Learn, teach and use distance metric learning for histograms
site_dir: build/manual
strict: true

theme:
  name: material
  font: false # no request to another host
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]

nav:
  - Start: index.md
  - Guides:
      - guides/worked-example.md
      - guides/your-data.md
      - guides/comparing.md
      - guides/unlabelled.md
      - guides/learners.md
      - guides/models.md
      - guides/dashboard.md
      - guides/teaching.md
      - guides/jupyter.md
      - guides/recipes.md
  - Reference:
      - reference/glossary.md
      - reference/formats.md
      - reference/datasets.md
      - reference/methods.md
      - reference/measurements.md
      - reference/api.md
  - For developers:
      - developers/architecture.md
      - developers/extending.md
      - developers/equations.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

hooks: [docs/mkdocs_hooks.py]
exclude_docs: |
  *.py
  __pycache__/

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on GitHub, so that links work in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core, app]
          options:
            docstring_style: numpy
            heading_level: 3
            show_root_heading: false
            show_root_toc_entry: false
            show_source: false
            show_bases: false
            filters: ["!^_", "!^arrays_agree$"]
