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
    if kind == "blank":
        return np.zeros((16, 16), np.uint8)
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
    answers = re.findall(r'`\w+=".*?"`(?: with `.*?`)*', str(error.value))
    return [{each[1:8]: re.findall(r'"(.*?)"', each)} for each in answers]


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
    "a split without masks": ("train/images/#.png test/1#.png", "train/masks/#.png"),
    "a split beside images": ("train_images/#.jpg test/1#.jpg", "train_masks/#.png"),
    "splits in names": ("a/a_images/#.jpg b/b_images/#.jpg", "a/a_masks/#.png b/b_masks/#.png"),
    "cases in names": ("c#/c#_images/1.png", "c#/c#_masks/1.png"),
    "mixed endings": ("#.jpg 1#.jpeg 2#.JPG", "#_mask.png 1#_mask.png 2#_mask.png"),
    "CamVid's splits": ("train/#.png val/#.png", "trainannot/#.png valannot/#.png"),
    "CamVid's original": ("701_StillsRaw_full/TP_#.png", "LabeledApproved_full/TP_#_L.png"),
    "DUTS": ("TR-Image/a#.jpg TE-Image/b#.jpg", "TR-Mask/a#.png TE-Mask/b#.png"),
    "ISIC 2018": (
        "Training_Input/I_#.jpg Validation_Input/I_1#.jpg",
        "Training_GroundTruth/I_#_segmentation.png Validation_GroundTruth/I_1#_segmentation.png",
    ),
    "ISIC 2017": ("ISIC_#.jpg", "ISIC_#_superpixels.png"),
    "BUSI": ("benign/b(#).png", "benign/b(#)_mask.png benign/b(1)_mask_1.png"),
    "DRIVE": ("images/#_test.tif", "1st_manual/#_manual1.png mask/#_test_mask.png"),
    "a word above both": ("seg/images/#.png seg/test/1#.png", "seg/masks/#.png"),
    "two prefixes": ("frames/frame_#.png", "masks/mask_#.png"),
    "two prefixes in one folder": ("rgb_#.png", "semantic_segmentation_#.png"),
    "CDnet": ("road/input/in00#.jpg", "road/groundtruth/gt00#.png"),
    "Virtual KITTI": ("rgb/Camera_0/rgb_#.jpg", "classSegmentation/Camera_0/classgt_#.png"),
    "Cell Tracking": ("01/t00#.tif", "01_GT/SEG/man_seg00#.tif 01_GT/TRA/man_track00#.tif"),
    "ISBI": ("train-volume0#.png", "train-labels0#.png"),
    "GlaS": ("train_#.bmp", "train_#_anno.bmp"),
    "xBD": ("images/g_#_pre.png", "targets/g_#_pre_target.png"),
    "COCO-Stuff": ("train2017/#.jpg", "stuff_train2017_pixelmaps/#.png"),
    "Flowers": ("jpg/image_#.jpg", "segmim/segmim_#.jpg"),
    "few masks": (" ".join(f"{n}#.png" for n in range(10)), "4#_mask.png"),
    "only the endings differ": ("#.jpg", "#.png"),
    "only the endings differ, in one split": ("train/#.jpg test/1#.png", "train/#.png"),
    "CHASE": ("Image_0#L.jpg", "Image_0#L_1stHO.png Image_0#L_2ndHO.png"),
    "PH2": ("IMD#/IMD#_Image/IMD#.bmp", "IMD#/IMD#_lesion/IMD#_lesion.bmp"),
}


@pytest.mark.parametrize(("photos", "masks"), WITH_MASKS.values(), ids=WITH_MASKS)
def test_masks_are_asked_about_and_each_answer_picks_its_files(photos, masks, tmp_path):
    files = build(tmp_path, photo=photos, mask=masks)
    for_images, for_masks, for_all = offered(tmp_path)
    assert_takes(tmp_path, files["photo"], **for_images)
    assert_takes(tmp_path, files["mask"], **for_masks)
    assert_takes(tmp_path, files["photo"] + files["mask"], color="color", **for_all)


def test_the_question_says_how_many_files_each_answer_reads(tmp_path):
    build(tmp_path, photo="images/#.png test/1#.png", mask="masks/#.png")
    with pytest.raises(UndeclaredError, match=r"images \(6 of 9 files\).*masks \(3 files\)"):
        imgmean.compute(tmp_path, workers=0)


BANDS = {
    "in the middle": "t#_B02_2020.tif t#_B03_2020.tif",
    "at the start": "B02_t#.tif B03_t#.tif",
    "MODIS": "MOD#_sur_refl_b01_1.tif MOD#_sur_refl_b02_1.tif",
    "letters": "t#_B.png t#_G.png t#_R.png",
    "lower case": "t#_b1.png t#_b2.png",
    "channels": "cell#_ch1.png cell#_ch2.png",
    "wavelengths": "A01_s#_w1.tif A01_s#_w2.tif",
    "folders": "B1/#.png B2/#.png B3/#.png",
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
    "wells with sites": {"grey": "A0#_s1.tif B0#_s1.tif"},
    "letters as classes": {"grey": "A/A#.png B/B#.png C/C#.png"},
    "letters of fonts": {"grey": "f#_B.png f#_C.png f#_G.png f#_R.png"},
    "left and right": {"grey": "eye#_L.png eye#_R.png"},
    "weeks": {"grey": "plant#_w1.png plant#_w2.png"},
    "classes of unequal size": {"grey": "B1/#.png B2/#.png B2/1#.png"},
    "photos as targets": {"photo": "images/#.png targets/#.png"},
    "labeled and not": {"photo": "labeled/#.png unlabeled/#.png"},
    "one photo in two formats": {"photo": "#.jpg #.png"},
    "two files for each image": {"photo": "#.png", "other": "#.pkl #_points.pkl #.png.bin"},
    "a project": {"photo": "cat.png", "other": "#.py #.md #.json LICENSE labels.csv model.pt"},
    "labels and a README": {"photo": "#.png", "other": "labels.npy README"},
    "a file for each image": {"photo": "#.png", "other": "#.npy"},
}


@pytest.mark.parametrize("kinds", PLAIN.values(), ids=PLAIN)
def test_a_folder_with_one_reading_just_works(kinds, tmp_path):
    assert_takes(tmp_path, next(iter(build(tmp_path, **kinds).values())))


@pytest.mark.parametrize(
    "kinds",
    [
        {"photo": "cat/#.png dog/#.png", "mask": "flag/#.png"},
        {"photo": "land/#.png", "blank": "empty/#.png"},
        {"photo": "photo/#.png", "mask": "sketch/1#.png"},
    ],
    ids=str,
)
def test_a_class_of_flat_pictures_is_not_taken_for_masks(kinds, tmp_path):
    files = [file for each in build(tmp_path, **kinds).values() for file in each]
    assert_takes(tmp_path, files, color="color")


def test_flat_pictures_among_the_images_are_not_left_out_with_the_masks(tmp_path):
    kept = build(tmp_path, photo="images/#.png", mask="test/chart.png", blank="empty/1#.png")
    build(tmp_path, mask="masks/#.png")
    files = [file for each in kept.values() for file in each]
    assert_takes(tmp_path, files, color="color", **offered(tmp_path)[0])


def test_masks_are_found_beside_photos_that_are_too_large_to_sample(tmp_path):
    for photo in build(tmp_path, photo="in#.jpg", mask="gt#.png")["photo"]:
        photo.write_bytes(photo.read_bytes() + bytes(5 << 20))
    assert offered(tmp_path)[0] == {"exclude": ["gt*"]}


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


@pytest.mark.parametrize("names", ["data_batch_#", "s#.pt", "s#.pkl", "clip#.mp4", "shard-#.tar"])
def test_large_files_that_cannot_be_read_are_not_offered_as_a_source(names, tmp_path):
    for file in build(tmp_path, photo="logo.png", other=names)["other"]:
        file.write_bytes(RANDOM.bytes(50_000))
    with pytest.raises(UndeclaredError, match="does not read such files"):
        imgmean.compute(tmp_path, workers=0)


def test_frames_may_lie_beside_their_video(tmp_path):
    files = build(tmp_path, photo="frame#.png")
    (tmp_path / "clip.mp4").write_bytes(RANDOM.bytes(500_000))
    assert_takes(tmp_path, files["photo"])


@pytest.mark.parametrize("names", ["x#.npy", "train/cat/x#.npy train/dog/x#.npy val/cat/x#.npy"])
def test_the_source_that_is_offered_reads_all_arrays(names, tmp_path):
    arrays = build(tmp_path, photo="logo.png", other=names)["other"]
    for file in arrays:
        np.save(file, pixels_of("photo")[None])
    np.save(tmp_path / "labels.npy", np.arange(9))
    with pytest.raises(UndeclaredError) as error:
        imgmean.compute(tmp_path, workers=0)
    [source] = re.findall("name '(.*)' as the source", str(error.value))
    assert imgmean.compute(source, workers=0).count == len(arrays)


@pytest.mark.parametrize("format", ["zip", "gztar"])
def test_a_photo_may_lie_beside_its_archive_its_mean_and_its_numbers(format, tmp_path):
    photos = build(top := tmp_path / "top", photo="cat.png")["photo"]
    shutil.move(shutil.make_archive(tmp_path / "download", format, top), top)
    imgmean.compute(top, workers=0).save(top / "result.npy")
    np.save(top / "ages.npy", np.arange(5000))
    assert_takes(top, photos)
