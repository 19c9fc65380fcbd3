"""TIFFs that tifffile, GDAL and Pillow wrote give the pixels that were written."""

import io
import warnings

import imagecodecs
import numpy as np
import PIL.Image
import pytest
import rasterio
import tifffile
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import imgmean
from imgmean.core import errors
from tests.support.databases import overwrite
from tests.support.records import noise
from tests.support.reference import assert_masked_result, assert_result

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"]
LOSSLESS = [None, "zlib", "lzw", "zstd", "packbits", "lzma"]
STACK = noise(6, 16, 12, dtype=np.uint16)


def compute(path, **options):
    return imgmean.compute(path, workers=0, **options)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def by_gdal(path, bands, mask=None, overviews=False, **settings):
    count, height, width = bands.shape
    shape = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with warnings.catch_warnings(action="ignore"), rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True):
        with rasterio.open(
            path, "w", driver=settings.pop("driver", "GTiff"), **shape, **settings
        ) as file:
            file.write(bands)
            if mask is not None:
                file.write_mask(mask)
            if overviews:
                file.build_overviews([2, 4])
        with rasterio.open(path) as file:
            return file.read(masked=True)


@settings(max_examples=300)
@given(
    shape=st.tuples(st.integers(1, 14), st.integers(1, 40), st.integers(1, 40)),
    dtype=st.sampled_from(TYPES),
    is_rgb=st.booleans(),
    is_planar=st.booleans(),
    cut=st.sampled_from([{}, {"rowsperstrip": 3}, {"tile": (16, 16)}]),
    compression=st.sampled_from(LOSSLESS),
    flags=st.fixed_dictionaries(
        {"predictor": st.booleans(), "bigtiff": st.booleans(), "byteorder": st.sampled_from("<>")}
    ),
)
def test_any_bands_type_layout_and_compression(
    shape, dtype, is_rgb, is_planar, cut, compression, flags, path
):
    assume(not flags["predictor"] or (compression in ("zlib", "lzw", "zstd") and dtype != "f2"))
    bands, is_rgb = noise(*shape, dtype=dtype), is_rgb and shape[0] in (3, 4)
    layout = {"planarconfig": "separate" if is_planar else "contig"} if shape[0] > 1 else {}
    stored = bands[0] if shape[0] == 1 else bands if is_planar else bands.transpose(1, 2, 0)
    photometric = "rgb" if is_rgb else "minisblack"
    tifffile.imwrite(
        path, stored, photometric=photometric, compression=compression, **layout, **cut, **flags
    )
    result = compute(path)
    expected = bands[[2, 1, 0, 3][: shape[0]]] if is_rgb else bands
    assert_result(result, [expected.astype(float) if expected.itemsize > 2 else expected])
    order = "bgra"[: shape[0]] if is_rgb else "gray" if shape[0] == 1 else "unknown"
    assert (result.report.channel_order, result.report.pixel_type) == (order, bands.dtype.name)


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [("u2", 0), ("i2", -9999), ("f4", -9999), ("f4", np.nan), ("f4", -3.4028234663852886e38)],
)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"interleave": "band", "compress": "lzw"},
        {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True, "overviews": True},
        {"driver": "COG", "blocksize": 16},
        {"driver": "COG", "blocksize": 16, "compress": "lerc_deflate"},
        {"compress": "lerc", "blockysize": 5},
        {"compress": "lerc_zstd", "interleave": "band"},
    ],
    ids=["default", "planar", "sparse", "cog", "lerc cog", "lerc strips", "lerc planes"],
)
def test_geotiffs_give_gdals_masked_statistics(dtype, nodata, settings, tmp_path):
    tiles = (noise(5, 4, 32, 48, dtype=np.uint16) // 8 + 1).astype(dtype)
    tiles[noise(*tiles.shape) < 60] = tiles[:, :, 3, 4] = tiles[2, :, :16] = nodata
    read = [
        by_gdal(tmp_path / f"{index}.tif", tile, nodata=nodata, **settings)
        for index, tile in enumerate(tiles)
    ]
    assert_masked_result(compute(tmp_path), np.ma.stack(read))


def test_gdals_mask_page_is_a_mask(path):
    bands = noise(2, 20, 30, dtype=np.uint16)
    masked = by_gdal(path, bands, mask=noise(20, 30) > 99, overviews=True)
    assert_masked_result(compute(path), masked[np.newaxis])
    assert_result(compute(path, nodata="none"), [bands])


def test_a_fourth_band_that_is_no_alpha_stays_in_the_presets(path):
    by_gdal(path, bands := noise(4, 8, 8), photometric="RGB", alpha="unspecified")
    result = compute(path)
    assert_result(result, [bands])
    assert result.normalization("torchvision")[0] == pytest.approx(bands.mean(axis=(1, 2)) / 255)


@pytest.mark.parametrize("bits", [2, 4, 10, 12, 14])
def test_white_follows_the_bits(bits, path):
    by_gdal(path, band := noise(1, 9, 9, dtype="u2" if bits > 8 else "u1") % 2**bits, nbits=bits)
    result = compute(path)
    assert_result(result, [band])
    assert result.report.value_max == 2**bits - 1


@pytest.mark.parametrize(
    ("mode", "settings", "tolerance"),
    [
        ("P", {}, 0),
        ("1", {"compression": "group4"}, 0),
        ("LA", {}, 0),
        ("RGBA", {"compression": "tiff_lzw"}, 0),
        ("CMYK", {}, 1),
        ("YCbCr", {"compression": "tiff_lzw"}, 1),
        ("YCbCr", {"compression": "jpeg"}, 1),
        ("RGB", {"compression": "jpeg"}, 1),
        *(("RGB", {"tiffinfo": {274: turn}}, 0) for turn in (2, 3, 6, 7)),
    ],
    ids=str,
)
def test_colours_are_those_that_pillow_shows(mode, settings, tolerance, path):
    PIL.Image.fromarray(noise(24, 32, 4)).convert("RGB").convert(mode).save(path, **settings)
    shown = PIL.Image.open(io.BytesIO(path.read_bytes()))
    shown = np.atleast_3d(shown.convert({"1": "L", "LA": "RGBA", "RGBA": "RGBA"}.get(mode, "RGB")))
    expected = shown.transpose(2, 0, 1)[[2, 1, 0, 3][: shown.shape[2]] if mode != "1" else [0]]
    np.testing.assert_allclose(compute(path).mean, expected, atol=tolerance)


def test_white_may_be_zero(path):
    tifffile.imwrite(path, STACK[0], photometric="miniswhite")
    assert_result(compute(path), [65535 - STACK[:1]])


@pytest.mark.parametrize("kind", [{"imagej": True}, {"ome": True}, {}], ids=str)
def test_declared_channels_need_no_question(kind, path):
    tifffile.imwrite(path, STACK, metadata={"axes": "CYX"}, photometric="minisblack", **kind)
    assert_result(compute(path), [STACK])


@pytest.mark.parametrize(
    "kind", [{"imagej": True}, {"imagej": True, "truncate": True}, {"ome": True}], ids=str
)
def test_each_slice_of_a_stack_keeps_its_channels(kind, path):
    volume = STACK.reshape(3, 2, 16, 12)
    tifffile.imwrite(path, volume, metadata={"axes": "ZCYX"}, photometric="minisblack", **kind)
    with pytest.raises(errors.UndeclaredError, match="3 pages"):
        compute(path)
    assert_result(compute(path, pages="images"), volume)
    assert_result(compute(path, pages="first"), volume[:1])


def test_plain_pages_are_asked_about_even_where_errors_are_skipped(path):
    tifffile.imwrite(path, STACK, photometric="minisblack", metadata=None)
    with pytest.raises(errors.UndeclaredError, match=r'record "a.tif" .*6 pages.*\n.*`pages='):
        compute(path, on_error="skip")
    assert_result(compute(path, pages="first"), [STACK[:1]])
    assert_result(compute(path, pages="images"), STACK[:, np.newaxis])
    assert_result(compute(path, pages="channels"), [STACK])


def test_bands_that_tifffile_wrote_as_a_page_for_each_row(path):
    tifffile.imwrite(path, STACK.transpose(1, 2, 0))
    assert_result(compute(path), [STACK])


def test_no_other_file_is_opened_by_the_name_that_an_ome_file_gives(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tifffile.imwrite("other.ome.tif", STACK[1])
    xml = tifffile.OmeXml()
    xml.addimage(STACK.dtype, (1, 16, 12), (1, 1, 1, 16, 12, 1), axes="CYX")
    elsewhere = '<TiffData IFD="0"><UUID FileName="other.ome.tif">urn:uuid:1</UUID></TiffData>'
    description = xml.tostring().replace('<TiffData IFD="0" PlaneCount="1"/>', elsewhere)
    with tifffile.TiffWriter(path) as file:
        file.write(STACK[0], description=description, metadata=None)
        file.write(STACK[0, ::2, ::2], subfiletype=1, metadata=None)
    assert "other.ome.tif" in description
    assert_result(compute(path), [STACK[:1]])


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "zstd", "jpeg"])
@pytest.mark.parametrize("pages", [1, 3])
def test_a_truncated_file_is_damaged(compression, pages, path):
    stack = noise(pages, 64, 64)
    tifffile.imwrite(path, stack, photometric="minisblack", compression=compression, metadata=None)
    whole = path.read_bytes()
    for keep in (6, 100, len(whole) // 2, len(whole) - 700):
        path.write_bytes(whole[:keep])
        with pytest.raises(errors.BadRecordError, match="truncated or damaged TIFF"):
            compute(path, pages="images")


@pytest.mark.parametrize("compression", ["zlib", "lzw", "jpeg"])
def test_a_wiped_strip_is_damaged(compression, path):
    tifffile.imwrite(path, noise(256, 256), compression=compression)
    overwrite(path, 20_000, bytes(16_000))
    with pytest.raises(errors.BadRecordError, match="truncated or damaged TIFF"):
        compute(path)


@pytest.mark.parametrize(
    ("pixels", "settings", "named"),
    [
        (noise(8, 8, 3), {"photometric": "cielab"}, "CIELAB"),
        (np.ones((8, 8), np.complex64), {}, "complex"),
        (
            noise(8, 8, 5),
            {"photometric": "separated", "planarconfig": "contig", "extratags": [(332, "H", 1, 2)]},
            "inks",
        ),
    ],
    ids=["Lab", "complex", "inks"],
)
def test_a_sound_file_that_we_cannot_read_is_not_called_damaged(pixels, settings, named, path):
    tifffile.imwrite(path, pixels, **settings)
    with pytest.raises(errors.BadRecordError, match=f"{named}.*does not read"):
        compute(path)


@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("bigtiff", [False, True])
def test_files_of_one_size_are_each_read_by_their_own_tags(byteorder, bigtiff, tmp_path):
    """The second of each pair fits the first one's template, and the next pair must not."""
    stored = noise(8, 3, 16, 16, dtype=np.uint16) // 4096 + 10
    for index, bands in enumerate(stored):
        is_planar, nodata = index // 2 % 2, 12 + index // 4
        tifffile.imwrite(
            tmp_path / f"{index}.tif",
            bands if is_planar else bands.transpose(1, 2, 0),
            photometric="minisblack",
            planarconfig="separate" if is_planar else "contig",
            metadata=None,
            extratags=[(42113, "s", 0, f"{nodata:.8f}"), (33922, "d", 6, [index] * 6)],
            byteorder=byteorder,
            bigtiff=bigtiff,
        )
    nodata = 12 + np.arange(8).reshape(-1, 1, 1, 1) // 4
    assert_masked_result(compute(tmp_path), np.ma.masked_where(stored == nodata, stored))


@pytest.mark.parametrize("cut", [{}, {"tiled": True, "blockxsize": 16, "blockysize": 16}], ids=str)
def test_a_tile_that_gdal_left_out_altogether_is_nodata(cut, tmp_path):
    tiles = np.stack([noise(2, 16, 16), *np.full((2, 2, 16, 16), 7, np.uint8)])
    read = [
        by_gdal(tmp_path / f"{index}.tif", tile, nodata=7, sparse_ok=True, **cut)
        for index, tile in enumerate(tiles)
    ]
    assert_masked_result(compute(tmp_path), np.ma.stack(read))


@pytest.mark.parametrize("bands", [1, 3])
def test_lerc_keeps_nans_that_all_bands_share(bands, path):
    tile = np.where(noise(20, 30) < 99, np.nan, noise(bands, 20, 30)).astype("f4")
    masked = by_gdal(path, tile, nodata=np.nan, compress="lerc")
    assert_masked_result(compute(path), masked[np.newaxis])


@pytest.mark.parametrize("threshold", [-1, 99, 255])
def test_lerc_keeps_an_alpha_of_two_values(threshold, path):
    tile = noise(4, 20, 30)
    tile[3] = 255 * (tile[3].astype(int) > threshold)
    by_gdal(path, tile, compress="lerc")
    with warnings.catch_warnings(action="ignore"), rasterio.open(path) as file:
        assert_result(compute(path), [file.read()[[2, 1, 0, 3]]])


@pytest.mark.parametrize("cut", [{"blockysize": 16}, {"tiled": True}], ids=str)
def test_planar_jpeg(cut, path):
    read = by_gdal(path, noise(3, 40, 48), compress="jpeg", interleave="band", **cut)
    np.testing.assert_allclose(compute(path).mean, read[::-1], atol=1)


def test_jpeg_data_may_end_in_a_zero(path):
    pictures = (noise(16, 16, seed=seed) for seed in range(100_000))
    files = ((each, imagecodecs.jpeg8_encode(each, 100)) for each in pictures)
    picture, file = next(each for each in files if each[1][-3] == 0 and each[1][-4] != 255)
    expected = [np.asarray(PIL.Image.open(io.BytesIO(file)))[np.newaxis]]
    tifffile.imwrite(path, picture, compression="jpeg", compressionargs={"level": 100})
    assert_result(compute(path), expected)
    path.write_bytes(file[:-2])
    assert_result(compute(path), expected)


@pytest.mark.parametrize("pages", [1, 2])
def test_uncompressed_ycbcr(pages, path):
    picture = PIL.Image.fromarray(noise(24, 32, 3)).convert("YCbCr")
    picture.save(path, save_all=True, append_images=[picture] * (pages - 1))
    expected = np.asarray(picture.convert("RGB")).transpose(2, 0, 1)[::-1]
    np.testing.assert_allclose(compute(path, pages="images").mean, expected, atol=1)


def test_a_wiped_ycbcr_strip_is_damaged(path):
    picture = PIL.Image.fromarray(noise(128, 128, 3)).convert("YCbCr")
    picture.save(path, compression="tiff_adobe_deflate")
    overwrite(path, 10_000, bytes(9_000))
    with pytest.raises(errors.BadRecordError, match="truncated or damaged TIFF"):
        compute(path)


@pytest.mark.parametrize("shape", [(200, 128, 64), (16, 16, 13), (29, 29, 40)])
def test_pages_that_may_be_rows_are_asked_about(shape, path):
    tifffile.imwrite(path, cube := noise(*shape))
    with pytest.raises(errors.UndeclaredError, match=f'with {shape[2]} bands, pass `axes="hwc"`'):
        compute(path)
    assert_result(compute(path, axes="hwc"), [cube.transpose(2, 0, 1)])
    assert_result(compute(path, pages="images"), cube[:, np.newaxis])


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("declared", [None, "rgb"])
def test_colours_beside_bands_keep_their_files_order(channels, declared, tmp_path):
    tiles = noise(2, channels, 8, 8)
    by_gdal(tmp_path / "a.tif", tiles[0], photometric="RGB")
    by_gdal(tmp_path / "b.tif", tiles[1], photometric="MINISBLACK")
    result = compute(tmp_path, channel_order=declared)
    assert_result(result, tiles)
    assert result.normalization("timm")[0] == pytest.approx(tiles.mean(axis=(0, 2, 3)) / 255)


def test_each_page_has_its_own_nodata(path):
    stack = (STACK[:3] % 5).astype("i2")
    with tifffile.TiffWriter(path) as file:
        for nodata, page in enumerate(stack):
            file.write(page, metadata=None, extratags=[(42113, "s", 0, str(nodata))])
    masked = np.ma.masked_where(stack == np.arange(3).reshape(3, 1, 1), stack)
    assert_masked_result(compute(path, pages="images"), masked[:, np.newaxis])
    with pytest.raises(errors.BadRecordError, match="differ in size, type or nodata"):
        compute(path, pages="channels")


def test_gdals_nodata_colour(path):
    by_gdal(path, noise(3, 20, 30) % 2, photometric="MINISBLACK")
    with warnings.catch_warnings(action="ignore"):
        with rasterio.open(path, "r+") as file:
            file.update_tags(NODATA_VALUES="0 1 0")
        with rasterio.open(path) as file:
            masked = file.read(masked=True)
    assert masked.mask.any()
    assert_masked_result(compute(path), masked[np.newaxis])


def test_opaque_alpha_is_no_white_nodata(path):
    tile = noise(4, 20, 30) // 2
    tile[3] = tile[:, :5] = 255
    by_gdal(path, tile, nodata=255)
    expected = tile[:3, 5:].mean(axis=(1, 2)) / 255
    assert compute(path).normalization("timm")[0] == pytest.approx(expected)


def test_an_opaque_fourth_band_is_in_no_preset(path):
    PIL.Image.fromarray(picture := noise(8, 8, 3)).convert("RGBX").save(path)
    assert compute(path).normalization("timm")[0] == pytest.approx(picture.mean(axis=(0, 1)) / 255)
