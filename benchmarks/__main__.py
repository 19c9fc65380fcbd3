import os
from argparse import ArgumentParser
from pathlib import Path

import platformdirs

from benchmarks import __doc__ as description
from benchmarks import service
from benchmarks.datasets import OTHER, STANDARD, written_by
from imgmean.cpu import kernels

known = {dataset.name: dataset for dataset in STANDARD + OTHER}
parser = ArgumentParser("python -m benchmarks", description=description)
add = parser.add_argument
add("--only", nargs="+", choices=[*known, "caffes"], help="which datasets (default: all)")
add("--gpu", action="store_true", help="time device=cuda beside device=cpu instead")
add("--sources", action="store_true", help="time every other source beside a script instead")
add("--growth", action="store_true", help="time and weigh a tenth beside the whole instead")
add("--service", nargs="*", choices=service.PARTS, help="time what the service adds instead")
add("--files", action="store_true", help="time folders and lists of many files instead")
add("--programs", type=Path, help="for --files: the bin folder of another version, to time that")
add("--caffe", type=Path, default=os.environ.get("CAFFE_BIN"), help="default: $CAFFE_BIN")
add("--dali", type=Path, help="a Python that has NVIDIA DALI, to time it on jpeg")
add(
    "--data",
    type=Path,
    default=platformdirs.user_cache_path("imgmean-benchmark"),
    help="up to 30 GB",
)
add("--scale", type=float, default=1, help="multiplies the number of records")
add("--rounds", type=int, default=7)
arguments = parser.parse_args()

arguments.data.mkdir(parents=True, exist_ok=True)
# Otherwise the first rounds on a new machine would run beside the compiler.
if not kernels.wait_until_ready():
    parser.error("the loops could not be compiled")
if arguments.caffe:
    known["caffes"] = written_by(arguments.caffe)
elif "caffes" in (arguments.only or ()):
    parser.error("caffes is written by Caffe: pass --caffe")
datasets = [known[name] for name in arguments.only or known]
common = datasets, arguments.data.resolve(), arguments.scale, arguments.rounds
if arguments.gpu:
    from benchmarks import gpu

    gpu.run(*common)
elif arguments.service is not None:
    service.run(*common[1:], arguments.service or list(service.PARTS))
elif arguments.growth:
    from benchmarks import growth

    growth.run(*common)
elif arguments.files:
    from benchmarks import files

    files.run(*common[1:3], arguments.programs)
elif arguments.sources:
    from benchmarks import sources

    sources.run(*common[1:])
else:
    from benchmarks import cpu

    cpu.run(*common, arguments.caffe, arguments.dali)
