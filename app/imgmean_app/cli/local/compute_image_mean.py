"""`compute_image_mean` copies the arguments, log lines, file and exit status of Caffe's tool."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from datetime import datetime
from typing import NoReturn

from imgmean.core.errors import ImgmeanError
from imgmean.core.options import Options
from imgmean_app.cli.help_text import add_examples
from imgmean_app.cli.local.computing import compute_and_save
from imgmean_app.cli.option_flags import with_flags
from imgmean_app.cli.process import exit_quickly, run_command
from imgmean_app.cli.progress import library_warnings

EXAMPLES = (
    "compute_image_mean train_lmdb mean.binaryproto",
    "compute_image_mean -backend=leveldb train_leveldb mean.binaryproto",
)
_BACKENDS = ("lmdb", "leveldb")
_LOG_EVERY = 10_000
# Caffe's tools all take glog's flags. This command always logs to stderr, and ignores these.
_GLOG_SWITCHES = ("logtostderr", "alsologtostderr", "colorlogtostderr", "log_prefix")
_GLOG_VALUES = ("log_dir", "stderrthreshold", "logbufsecs", "max_log_size", "v", "vmodule")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.format_usage()}{self.prog}: {message}\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse(sys.argv[1:] if argv is None else argv)
    return exit_quickly(lambda: run_command("compute_image_mean", lambda: _run(arguments)))


def parse(argv: Sequence[str]) -> Namespace:
    parser = _Parser(
        "compute_image_mean",
        usage="%(prog)s [-backend=lmdb|leveldb] INPUT_DB [OUTPUT_FILE]",
        description="Compute the mean image of an LMDB or a LevelDB. `imgmean compute` does more.",
        allow_abbrev=False,
    )
    add_examples(parser, EXAMPLES)
    add = parser.add_argument
    add("input_db", metavar="INPUT_DB", help="read this LMDB or LevelDB")
    add("output_file", metavar="OUTPUT_FILE", nargs="?", help="write the mean to this binaryproto")
    add("old_backend", nargs="?", choices=_BACKENDS, metavar="BACKEND", help=SUPPRESS)
    add(
        "-backend",
        "--backend",
        choices=_BACKENDS,
        help="this flag is ignored, since the format is detected",
    )
    quiet = os.environ.get("GLOG_minloglevel") or "0"  # noqa: SIM112
    add(
        "-minloglevel",
        "--minloglevel",
        type=int,
        default=quiet,
        metavar="LEVEL",
        help="level 1 hides the progress, and level 2 also hides warnings",
    )
    for name in _GLOG_VALUES:
        add(f"-{name}", f"--{name}", help=SUPPRESS)

    def is_glog_switch(word: str) -> bool:
        name = word.lstrip("-").removeprefix("no").partition("=")[0]
        return word.startswith("-") and name in _GLOG_SWITCHES

    return parser.parse_intermixed_args([word for word in argv if not is_glog_switch(word)])


def _run(arguments: Namespace) -> None:
    logged = 0

    def log(message: str, severity: int = 0) -> None:
        if arguments.minloglevel <= severity:
            line = sys._getframe(1).f_lineno
            prefix = f"{'IW'[severity]}{datetime.now():%m%d %H:%M:%S.%f} {os.getpid():5}"
            print(prefix, f"compute_image_mean.py:{line}]", message, file=sys.stderr)

    def log_progress(done: int, total: int | None) -> None:
        nonlocal logged
        while logged + _LOG_EVERY <= done:
            logged += _LOG_EVERY
            log(f"Processed {logged} files.")

    outputs = [] if arguments.output_file in (None, os.devnull) else [arguments.output_file]
    log("Starting iteration")
    try:
        with library_warnings(lambda message: log(message, severity=1)):
            report = compute_and_save(
                arguments.input_db,
                outputs,
                Options(),
                on_progress=log_progress,
                only_binaryproto=True,
            ).report
    except ImgmeanError as error:
        hint = "\nTo pass options, run: imgmean compute INPUT_DB OUTPUT_FILE" * (
            with_flags(str(error)) != str(error)
        )
        raise ImgmeanError(f"{error}{hint}") from error
    if report.count != logged:
        log(f"Processed {report.count} files.")
    if arguments.output_file:
        log(f"Write to {arguments.output_file}")
    log(f"Number of channels: {len(report.channel_mean)}")
    for channel, mean in enumerate(report.channel_mean):
        log(f"mean_value channel [{channel}]: {mean:.6g}")
