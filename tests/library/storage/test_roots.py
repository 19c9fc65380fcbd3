"""Paths are held to the roots even while links change."""

import errno
import os
from itertools import count
from unittest import mock

import pytest

from imgmean.core.errors import ForbiddenPathError
from imgmean.storage.atomic import discard_staged
from imgmean.storage.roots import Roots


@pytest.mark.parametrize("failing", range(3))
def test_a_link_that_vanishes_while_it_is_followed_is_our_error(failing, tmp_path):
    calls, realpath = count(), os.path.realpath

    def follow(path):
        if next(calls) == failing:
            raise OSError(errno.EINVAL, "Invalid argument")
        return realpath(path)

    with mock.patch("os.path.realpath", follow), pytest.raises(ForbiddenPathError):
        Roots((tmp_path,), base=tmp_path).resolve("a/../b")


def test_staged_files_are_discarded_only_inside_the_roots(tmp_path):
    root, outside = tmp_path / "root", tmp_path / "outside"
    for folder in (root, outside):
        folder.mkdir(), (folder / ".imgmean-w1.tmp").touch()
    (root / "link").symlink_to(outside)
    discard_staged(root, "w", Roots((root,)))
    with pytest.raises(ForbiddenPathError):
        discard_staged(root / "link", "w", Roots((root,)))
    assert (os.listdir(root), os.listdir(outside)) == (["link"], [".imgmean-w1.tmp"])
