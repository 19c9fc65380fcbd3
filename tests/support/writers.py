"""Other processes that hold a dataset open, and write to it when a test says so."""

import subprocess
import sys
from contextlib import contextmanager

from tests.support.records import raw

OPEN_FILE = "file = open(sys.argv[1], 'r+b')"
OPEN_LMDB = "import lmdb; db = lmdb.open(sys.argv[1])"
READ_LMDB = "import lmdb; db = lmdb.open(sys.argv[1], readonly=True)"
OPEN_LEVELDB = (
    "from imgmean.sources.leveldb.view import plyvel\n"
    "db = plyvel.DB(sys.argv[1], create_if_missing=True)"
)


def put_lmdb(images, start=0):
    records = [(b"%08d" % index, raw(image)) for index, image in enumerate(images, start)]
    return f"with db.begin(write=True) as records: records.cursor().putmulti({records!r})"


def put_leveldb(images, start=0):
    records = [(b"%08d" % index, raw(image)) for index, image in enumerate(images, start)]
    return f"for record in {records!r}: db.put(*record)"


@contextmanager
def holding_open(code, *arguments, **settings):
    """Runs Python code in another process, which keeps its files open until the block ends.

    The block gets a function that has that process run more code.
    """
    program = "import sys\nfor line in sys.stdin: exec(eval(line)); print(flush=True)"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, **settings) as process:

        def execute(code):
            print(repr(code), file=process.stdin, flush=True)
            assert process.stdout.readline(), "the other process has failed"

        execute(code)
        yield execute
