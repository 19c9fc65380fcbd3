"""A service's state in each format, as the version that had that format left it.

Never change one. With a new format, add its own: `python -m tests.states.save`.
"""
