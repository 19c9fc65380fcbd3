// Adds a batch of images to per-pixel sums and per-warp sums of squares.
//
// A thread owns one pixel and walks the batch in order; a warp stays inside one channel. With no
// atomics, float sums come out the same on every run.
template <typename Pixel, typename Wide>
__global__ void accumulate(const Pixel* __restrict__ batch, long long images, long long channels,
                           long long plane, const Wide* __restrict__ origin,
                           Wide* __restrict__ sums, Wide* __restrict__ squares) {
    const long long warps_per_channel = (plane + 31) / 32;
    const long long warp = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / 32;
    const long long channel = warp / warps_per_channel;
    if (channel >= channels) return;

    const int lane = threadIdx.x % 32;
    const long long in_plane = warp % warps_per_channel * 32 + lane;
    Wide square = 0;
    if (in_plane < plane) {
        const long long pixel = channel * plane + in_plane;
        const Wide centre = origin[channel];
        Wide sum = 0;
#pragma unroll 8
        for (long long image = 0; image < images; ++image) {
            const Wide value = batch[image * channels * plane + pixel];
            sum += value;
            square += (value - centre) * (value - centre);
        }
        sums[pixel] += sum;
    }
    for (int offset = 16; offset > 0; offset /= 2)
        square += __shfl_down_sync(0xffffffff, square, offset);
    if (lane == 0) squares[warp] += square;
}
