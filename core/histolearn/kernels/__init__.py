"""Compiled inner loops. Private: they validate nothing and may change."""
