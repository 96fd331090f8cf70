"""A study's report: one page that opens offline, with its figures as SVG and its tables as CSV."""
