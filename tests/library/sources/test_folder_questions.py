"""Layouts of real datasets: those with two likely readings ask, and the others just work."""

import re
import shutil

import cv2
import numpy as np
import pytest

import imgmean
from imgmean.core.errors import UndeclaredError

RANDOM = np.random.default_rng(0)


def pixels_of(kind):
    if kind == "mask":
        return np.repeat(np.uint8([[0] * 8 + [255] * 8]), 16, axis=0)
    return RANDOM.integers(0, 256, (16, 16, 3) if kind == "photo" else (16, 16), np.uint8)


def build(top, **kinds):
    """Writes three files for each name with "#", and returns the files of each kind."""
    written = {}
    for kind, names in kinds.items():
        files = {top / name.replace("#", str(n)) for name in names.split() for n in range(1, 4)}
        written[kind] = sorted(files)
        for file in files:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(
                b"0" if kind == "other" else cv2.imencode(file.suffix.lower(), pixels_of(kind))[1]
            )
    return written


def offered(source):
    with pytest.raises(UndeclaredError) as error:
        imgmean.compute(source, workers=0)
    return [{name: value} for name, value in re.findall(r'`(\w+)="(.*?)"`', str(error.value))]


def assert_takes(source, files, **options):
    report = imgmean.compute(source, workers=0, **options).report
    pixels = np.array([cv2.imread(str(file)) for file in files])
    assert report.count == len(files)
    assert np.mean(report.channel_mean) == pytest.approx(pixels.mean())


WITH_MASKS = {
    "plain": ("images/#.png", "masks/#.png"),
    "splits": ("train/images/#.jpg val/images/#.jpg", "train/labels/#.png val/labels/#.png"),
    "VOC": ("VOC/JPEGImages/2007_#.jpg", "VOC/SegmentationClass/2007_#.png"),
    "Cityscapes": (
        "leftImg8bit/train/ulm/ulm_#_leftImg8bit.png",
        "gtFine/train/ulm/ulm_#_gtFine_color.png gtFine/train/ulm/ulm_#_gtFine_labelIds.png",
    ),
    "ADE20K challenge": ("images/training/ADE_#.jpg", "annotations/training/ADE_#.png"),
    "ADE20K": ("abbey/ADE_#.jpg", "abbey/ADE_#_seg.png"),
    "Carvana": ("train/car_#.jpg test/other_#.jpg", "train_masks/car_#_mask.png"),
    "Data Science Bowl": ("id#/images/id#.png", "id#/masks/a#.png id#/masks/b#.png"),
    "LGG": ("case#/scan_#.tif", "case#/scan_#_mask.tif"),
    "DeepGlobe": ("#_sat.jpg", "#_mask.png"),
    "Oxford pets": ("images/pug_#.jpg", "annotations/trimaps/pug_#.png"),
    "CamVid": ("train/seq_#.png", "trainannot/seq_#.png"),
    "MVTec": ("test/cut/00#.png train/good/00#.png", "ground_truth/cut/00#_mask.png"),
    "DAVIS": ("JPEGImages/480p/bear/0#.jpg", "Annotations/480p/bear/0#.png"),
    "prefixes": ("image_#.png", "mask_#.png"),
    "masks below": ("#.png", "masks/#.png"),
    "singular": ("scan/#.png", "mask/#.png"),
}


@pytest.mark.parametrize(("photos", "masks"), WITH_MASKS.values(), ids=WITH_MASKS)
def test_masks_are_asked_about_and_each_answer_picks_its_files(photos, masks, tmp_path):
    files = build(tmp_path, photo=photos, mask=masks)
    for_images, for_masks, for_all = offered(tmp_path)
    assert_takes(tmp_path, files["photo"], **for_images)
    assert_takes(tmp_path, files["mask"], **for_masks)
    assert_takes(tmp_path, files["photo"] + files["mask"], color="color", **for_all)


BANDS = {
    "Sentinel": "#_B02.png #_B08.png",
    "Sentinel L2A": "T#_B02_10m.tif T#_B03_10m.tif",
    "BigEarthNet": "S2_#/S2_#_B01.tif S2_#/S2_#_B02.tif S2_#/S2_#_B8A.tif",
    "Landsat": "LC08_#_SR_B1.TIF LC08_#_SR_B2.TIF LC08_#_ST_B10.TIF LC08_#_QA_PIXEL.TIF",
    "HPA": "id#_blue.png id#_green.png id#_red.png id#_yellow.png",
    "bare": "tile#/B02.tif tile#/B03.tif",
    "near infrared": "#_nir.png #_red.png",
    "38-Cloud": "train_blue/blue_patch_#.TIF train_nir/nir_patch_#.TIF train_red/red_patch_#.TIF",
}


@pytest.mark.parametrize("names", BANDS.values(), ids=BANDS)
def test_band_files_are_asked_about(names, tmp_path):
    first, others = names.split(maxsplit=1)
    one, rest = build(tmp_path, grey=first)["grey"], build(tmp_path, grey=others)["grey"]
    for_one, for_all = offered(tmp_path)
    assert_takes(tmp_path, one, **for_one)
    assert_takes(tmp_path, one + rest, **for_all)


PLAIN = {
    "with and without": {"photo": "with_mask/#.png without_mask/#.png"},
    "mask and no mask": {"mask": "mask/#.png no_mask/#.png"},
    "mask among classes": {"photo": "mask/#.png face/#.png hat/#.png"},
    "mask among drawings": {"mask": "mask/#.png face/#.png"},
    "grey classes": {"grey": "masks/#.png faces/#.png"},
    "images in every name": {"photo": "mask_images/#.png face_images/#.png"},
    "cars": {"photo": "Ford_GT/#.jpg Audi_TT/#.jpg"},
    "worn": {"photo": "p#_mask.jpg p#_no_mask.jpg"},
    "class in the name": {"photo": "mask_#.jpg face_#.jpg"},
    "frames": {"grey": "clip1_00#.png clip2_00#.png img_#.png b#.png"},
    "videos": {"photo": "video#/frame_1.jpg video#/frame_2.jpg"},
    "CIFAR": {"photo": "train/cat/#.png train/dog/#.png val/cat/#.png"},
    "YOLO": {"photo": "images/train/#.jpg", "other": "labels/train/#.txt"},
    "ImageNet": {"photo": "n01/n01_#.JPEG n02/n02_#.JPEG", "other": "Annotations/n01_#.xml"},
    "COIL": {"photo": "obj1__#.png obj2__#.png"},
    "Yale": {"grey": "yaleB0#/yaleB0#_P00A+000E+00.pgm yaleB0#/yaleB0#_P00_Ambient.pgm"},
    "products": {"photo": "shirt#_red.jpg shirt#_blue.jpg"},
    "colours as classes": {"photo": "red/#.png green/#.png blue/#.png"},
    "wells": {"grey": "plate_A0#.tif plate_B0#.tif"},
    "labels and a README": {"photo": "#.png", "other": "labels.npy README"},
    "a file for each image": {"photo": "#.png", "other": "#.npy"},
}


@pytest.mark.parametrize("kinds", PLAIN.values(), ids=PLAIN)
def test_a_folder_with_one_reading_just_works(kinds, tmp_path):
    assert_takes(tmp_path, next(iter(build(tmp_path, **kinds).values())))


def test_a_narrowed_folder_is_still_asked_about(tmp_path):
    files = build(tmp_path, photo="a/images/#.png b/images/#.png", mask="a/masks/#.png")
    with pytest.raises(UndeclaredError, match='`exclude="masks/"` for the images'):
        imgmean.compute(tmp_path, include="a/", workers=0)
    assert_takes(tmp_path, files["photo"][:3], include="a/", exclude="masks/")
    both = files["photo"] + files["mask"]
    assert_takes(tmp_path, both, include=["images/", "masks/"], color="color")


@pytest.mark.parametrize(
    "names", ["#.npy", "train.h5", "#.tar", "data/#.parquet", "a.tfrecord-0000#-of-00004", "a.zip"]
)
def test_a_logo_beside_data_files_is_asked_about(names, tmp_path):
    logo = build(tmp_path, photo="logo.png", other=names)["photo"]
    [for_pictures] = offered(tmp_path)
    assert_takes(tmp_path, logo, **for_pictures)


@pytest.mark.parametrize("format", ["zip", "gztar"])
def test_a_photo_may_lie_beside_its_archive_its_mean_and_its_numbers(format, tmp_path):
    photos = build(top := tmp_path / "top", photo="cat.png")["photo"]
    shutil.move(shutil.make_archive(tmp_path / "download", format, top), top)
    imgmean.compute(top, workers=0).save(top / "result.npy")
    np.save(top / "ages.npy", np.arange(5000))
    assert_takes(top, photos)
