"""The papers' numbered equations in plain NumPy, to read and to test the fast code against.

They validate nothing and are slow. docs/developers/equations.md maps each to its fast form.
"""
