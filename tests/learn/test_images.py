"""Image files as people have them, and the cache of what pretrained encoders make of them."""

import shutil
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import kgweld
from kgweld.api.training import open_model
from kgweld.cli.verbs import app
from kgweld.errors import InputError, UsageError
from kgweld.learn.modalities import images
from kgweld.text import encoder

QUICK = {"dimensions": 8, "epochs": 1}


def saved(image, kind="PNG", **options):
    file = BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def halves():
    """Black on the left, and white on the right."""
    image = Image.new("RGB", (64, 64), "white")
    image.paste("black", (0, 0, 32, 64))
    return image


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(halves().rotate(90), "JPEG", exif=exif)


FORMS = {
    **{kind: lambda kind=kind: saved(halves(), kind) for kind in images.FORMATS},
    "print colours": lambda: saved(halves().convert("CMYK"), "JPEG"),
    "a camera held upright": turned,
    "transparent": lambda: saved(halves().convert("P"), transparency=halves().convert("P").getpixel((63, 0))),
    "16 bits": lambda: saved(Image.fromarray(np.asarray(halves().convert("L"), np.uint16) * 255 + 300)),
}


@pytest.mark.parametrize("form", FORMS)
def test_one_picture_gives_one_thumbnail_however_it_was_saved(form):
    found = images.thumbnail(images.decoded(FORMS[form]()))
    assert np.abs(found.astype(int) - images.thumbnail(halves())).mean() < 3


@pytest.fixture
def gallery(tmp_path, monkeypatch):
    """Triples, and beside them a table that names a picture for each of six paintings."""
    monkeypatch.setenv("KGWELD_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "gallery"
    (folder / "my pictures").mkdir(parents=True)
    rows = ["id,description,picture"]
    for number in range(6):
        Image.new("RGB", (9, 9), (40 * number, 0, 0)).save(folder / "my pictures" / f"{number}.png")
        rows.append(f"painting{number},a study of light number {number},my pictures/{number}.png")
    (folder / "paintings.csv").write_text("\n".join(rows))
    (folder / "train.tsv").write_text("".join(f"room{at % 2}\tshows\tpainting{at}\n" for at in range(6)))
    return folder


def test_what_cannot_be_read_is_reported_and_its_entity_is_kept(gallery, monkeypatch):
    pictures = gallery / "my pictures"
    (pictures / "0.png").unlink()
    (pictures / "1.png").write_text("<html>Not found</html>")
    (pictures / "2.png").write_bytes(saved(halves())[:90])
    Image.new("1", (8001, 8000)).save(pictures / "3.png")
    with (pictures / "4.png").open("ab") as file:
        file.truncate(images.MOST_BYTES + 1)
    monkeypatch.chdir(gallery.parent)
    arguments = "train gallery -o model --model tensor --set dimensions=8 --set epochs=1"
    said = CliRunner().invoke(app, arguments.split(), catch_exceptions=False).stdout
    assert "5 images could not be read. Their entities are kept." in said
    faults = "is missing", "is none of PNG", "is damaged", "has more than 64 million", "is larger than 100 MB"
    assert all(f"{pictures / str(at)}.png {fault}" in said for at, fault in enumerate(faults))
    shutil.rmtree(gallery)
    data = open_model("model").data
    assert data.entities.gather(data.features["pixels"].entities).to_list() == ["painting5"]
    assert kgweld.predict("model", tail="painting0", relation="shows", top=1).facts.height == 1


@pytest.fixture
def encoded(monkeypatch):
    """Stand-ins for both encoders, and all that they were given."""
    seen = []

    def encode(inputs):
        own = [np.mean(each) if isinstance(each, Image.Image) else int(each[-1]) for each in inputs]
        seen.extend(own)
        return np.column_stack([np.sin(own), np.cos(own)]).astype(np.float32)

    for loader in "load_encoder", "load_image_encoder":
        monkeypatch.setattr(encoder, loader, lambda name: encode)
    return seen


def test_features_are_encoded_once_for_each_content_and_model(gallery, encoded):
    def trained(image_model="eyes"):
        encoded.clear()
        options = {"model": "tensor", "settings": QUICK, "text_model": "reader", "image_model": image_model}
        return kgweld.train(gallery, **options).trained.predictor.embeddings(), len(encoded)

    first, count = trained()
    assert count == 12
    again, count = trained()
    assert count == 0
    np.testing.assert_array_equal(again, first)
    Image.new("RGB", (9, 9), "white").save(gallery / "my pictures" / "0.png")
    changed, count = trained()
    # The new picture, and a known one that shows the model to be the same.
    assert count == 2
    assert not np.allclose(changed, first)
    assert trained("other eyes")[1] == 6


@pytest.mark.parametrize("name", ["tadw", "cane", "cke", "dcpr"])
def test_a_model_of_texts_learns_from_their_pretrained_features(gallery, encoded, name):
    settings = QUICK | ({"history": 0} if name == "dcpr" else {})
    plain, helped = (
        kgweld.train(gallery, model=name, settings=settings, text_model=model).trained.predictor.embeddings()
        for model in (None, "reader")
    )
    assert not np.allclose(plain, helped)


def test_an_image_model_needs_images_and_a_sound_cache(gallery, encoded, tmp_path):
    (tmp_path / "cache").write_text("A file in the place of the folder.")
    with pytest.raises(InputError, match="KGWELD_CACHE"):
        kgweld.train(gallery, model="cke", image_model="eyes")
    shutil.rmtree(gallery / "my pictures")
    with pytest.raises(UsageError, match=r"(?s)no readable image.*0\.png is missing"):
        kgweld.train(gallery, model="cke", image_model="eyes")
