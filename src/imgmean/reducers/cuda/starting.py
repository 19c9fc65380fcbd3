"""Gets a pool's card ready for one computation, within the pool's limit on its memory."""

import mmap
from weakref import WeakKeyDictionary

from imgmean.errors import DeviceError
from imgmean.pool import Pool
from imgmean.reducers.cuda.decoding import GpuDecoder
from imgmean.reducers.cuda.ring import Ring
from imgmean.reducers.cuda.share import OVERHEAD_BYTES, GpuShare

# Several, so that the card has work while one of them prepares a batch.
MAX_DECODERS = 4
# With two, and the largest pictures, a worker took 1,250 MiB of an H200. Its context is 528.
DECODER_BYTES = 360 << 20

_last_decoded: WeakKeyDictionary[Pool, bool] = WeakKeyDictionary()


def start_card(pool: Pool, decodes: bool) -> tuple[GpuShare, GpuDecoder | None]:
    """Each reader's share for summing, and the decoder if JPEGs are to be decoded."""
    share = pool.gpu_share()
    limit, decoded_before = share.max_bytes, _last_decoded.get(pool, decodes)
    _last_decoded[pool] = decodes
    if limit and decoded_before != decodes:  # what the other kind of work took stays taken
        pool.release_gpu()
        share = pool.gpu_share()
    if not decodes:
        return share, None
    count = min(MAX_DECODERS, max(pool.workers, 1))
    if limit:
        count = min(count, (limit - OVERHEAD_BYTES) // DECODER_BYTES)
        if count < 1:
            raise DeviceError(
                "The worker's share of the GPU is too small to decode JPEGs in.\n"
                f"Give it --gpu-memory {(OVERHEAD_BYTES + DECODER_BYTES) >> 20}MiB or more."
            )
        share = GpuShare.of(share.address, limit - count * DECODER_BYTES, pool.workers)
    name = Ring(share.address, mmap.PAGESIZE).ask("start_decoders", count)
    return share, GpuDecoder(share.address, name)
