"""Recognises the text files that list HDF5 files, as Caffe's HDF5Data layer reads them."""

from imgmean.sources.arrays.hdf5.source import Hdf5Source, holds_hdf5
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.image_list import first_listed
from imgmean.sources.text_files import Lookup

_ENDINGS = (".h5", ".hdf5", ".hdf", ".he5")


def recognise(candidate: Candidate) -> Hdf5Source | None:
    if not candidate.text:
        return None
    path, options = candidate.path, candidate.options
    lookup = Lookup.for_list(path, candidate.roots, options)
    written, first = first_listed(candidate, lookup)
    if not (written.lower().endswith(_ENDINGS) or (first and holds_hdf5(first))):
        return None
    return Hdf5Source(candidate.name, path, lookup, True, options.axes, options.key, options.blank)
