"""Chooses between the compiled loops and NumPy, which otherwise depends on the work so far."""

from contextlib import contextmanager
from unittest import mock

from imgmean.cpu import kernels


@contextmanager
def compiled_loops(are_used):
    assert not are_used or kernels.wait_until_ready(), "see loops-*.log in the user's cache"
    with mock.patch.object(kernels, "are_ready", return_value=are_used):
        yield
