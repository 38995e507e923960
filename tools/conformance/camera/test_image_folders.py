"""--calibration with a folder of photographs as people have them."""

import io

import numpy as np
import pytest
from PIL import Image, ImageOps

from conformance.camera.subjects import (
    HEIGHT,
    NORMALIZATION,
    WIDTH,
    photographs,
    picture,
    scores_model,
)
from conformance.harness import RefusedError, convert
from conformance.onnx.cases import Net

FLAGS = ["--quantize=int8", *NORMALIZATION, "--calibration"]
# Rows and columns of the pixels that are looked at.
PLACES = [(0, 0), (2, 29), (12, 16), (21, 3), (23, 31)]


def as_liteconv_sees(folder, scratch):
    """Some pixels of the folder's only image, read from the ranges of a model's outputs."""
    net = Net()
    x = net.input(1, HEIGHT, WIDTH, 3)
    outputs = [
        net.MatMul(
            net.Flatten(x), np.eye(HEIGHT * WIDTH * 3, 1, -(row * WIDTH + column) * 3 - colour)
        )
        for row, column in PLACES
        for colour in range(3)
    ]
    flags = ["--quantize=int8", "--std=1", "--io-type=uint8", "--calibration", folder]
    model = convert(net.save(scratch, *outputs), scratch, flags)
    scales = np.array(
        [each["quantization"][0] for each in model.interpreter().get_output_details()]
    )
    return scales.reshape(-1, 3)


def turned(orientation, kind):
    def save(image, path):
        exif = Image.Exif()
        exif[0x0112] = orientation
        image.save(path, kind, exif=exif, quality=98, subsampling=0)

    return save


def as_jpeg(mode="RGB", **options):
    return lambda image, path: image.convert(mode).save(
        path, "JPEG", quality=98, subsampling=0, **options
    )


KINDS = {
    **{f"orientation {i}": turned(i, "JPEG") for i in range(1, 9)},
    "turned PNG": turned(6, "PNG"),
    "progressive": as_jpeg(progressive=True),
    "grey JPEG": as_jpeg("L"),
    "CMYK": as_jpeg("CMYK"),
    "large": lambda image, path: as_jpeg()(image.resize((1203, 705)), path),
    "small": lambda image, path: image.resize((9, 14)).save(path, "PNG"),
    "alpha": lambda image, path: Image.merge("RGBA", [*image.split(), image.convert("L")]).save(
        path, "PNG"
    ),
    "palette": lambda image, path: image.convert("P").save(path, "PNG"),
    "grey with alpha": lambda image, path: image.convert("LA").save(path, "PNG"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_an_image_is_read_as_pillow_reads_it(kind, tmp_path):
    for name in ("given", "clean"):
        (tmp_path / name).mkdir()
    # The name says JPEG whatever the content is, as it often does after a download.
    KINDS[kind](Image.fromarray(picture(3, 70, 130) // 2 + 100), tmp_path / "given/photo.JPG")
    shown = ImageOps.exif_transpose(Image.open(tmp_path / "given/photo.JPG")).convert("RGB")
    fitted = ImageOps.fit(shown, (WIDTH, HEIGHT), Image.Resampling.BILINEAR)
    np.savez(tmp_path / "clean/pixels.npz", np.array(fitted)[None])
    actual, expected = (as_liteconv_sees(tmp_path / name, tmp_path) for name in ("given", "clean"))
    assert np.ptp(expected) > 0.08 * expected.mean()
    np.testing.assert_allclose(actual, expected, rtol=0.02)


def test_nesting_and_stray_files_change_nothing(tmp_path):
    source, folder = scores_model(tmp_path), photographs(tmp_path / "photos", 9)
    clean = convert(source, tmp_path, [*FLAGS, folder]).path.read_bytes()
    (folder / "more/été 2").mkdir(parents=True)
    (folder / "8.jpg").rename(folder / "more/été 2/8.JPEG")
    (folder / "more/again").symlink_to(folder)
    for name in ("._1.jpg", ".DS_Store", "Thumbs.db", "notes.txt"):
        (folder / name).write_bytes(b"\0\5\26\7")
    model = convert(source, tmp_path, [*FLAGS, folder, "--verify"])
    assert model.path.read_bytes() == clean
    assert "9 images, scaled to cover 32 by 24" in model.summary
    assert "left out (2)" in model.summary


def encoded(kind):
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (60, 60, 3), np.uint8)).save(
        file, kind
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encoded("JPEG")[:1500], "JPEG is damaged"),
        (encoded("JPEG")[:100], "JPEG is damaged"),
        (encoded("PNG")[:1500], "PNG is damaged"),
        (encoded("GIF"), "no JPEG or PNG"),
        (b"", "empty"),
    ],
    ids=["cut JPEG", "JPEG's head", "cut PNG", "GIF", "empty"],
)
def test_a_damaged_image_is_named(content, cause, tmp_path):
    folder = photographs(tmp_path / "photos", 3)
    (folder / "bad.jpg").write_bytes(content)
    with pytest.raises(RefusedError, match=f'"bad.jpg".*{cause}'):
        convert(scores_model(tmp_path), tmp_path, [*FLAGS, folder])


def test_images_need_the_models_normalization(tmp_path):
    flags = ["--quantize=int8", "--calibration", photographs(tmp_path / "photos", 3)]
    with pytest.raises(RefusedError, match=r"--mean 123\.675"):
        convert(scores_model(tmp_path), tmp_path, flags)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(RefusedError, match="holds no JPEG"):
        convert(scores_model(tmp_path), tmp_path, [*FLAGS, photographs(tmp_path / "photos", 0)])
