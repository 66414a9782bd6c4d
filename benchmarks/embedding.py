"""JPEG to vector: Fanlight over HTTP, beside a plain Pillow and fp32 ONNX Runtime loop, and transformers in fp32.

Run `python -m benchmarks.embedding` on an idle machine.
"""

import argparse
import io
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

from benchmarks.figures import Figure, report
from benchmarks.harness import Server, data_folder
from benchmarks.measuring import at_both_sizes, seconds
from fanlight.embedding.checkpoint import Checkpoint, fetch
from fanlight.shared.inference import onnxruntime
from fanlight.shared.settings import Settings

Embed = Callable[[Sequence[bytes]], np.ndarray]

PEER_BATCH = 8
REQUEST_PHOTOS = 32
CLIENTS = 2
PLAIN, TRANSFORMERS = "Pillow and fp32 ONNX Runtime", "transformers, fp32"
TARGETS = {PLAIN: 3.5, TRANSFORMERS: 7}


def web_photos(count: int) -> list[bytes]:
    paths = sorted((data_folder() / "houses" / "photos").iterdir())
    return [paths[index].read_bytes() for index in np.random.default_rng(0).permutation(len(paths))[:count]]


def twelve_megapixels(photo: bytes, grain: np.ndarray) -> bytes:
    """Enlarged, with synthetic sensor grain so that the file is as large and as slow to decode as a phone's."""
    pixels = np.asarray(opened(photo).resize(grain.shape[1::-1], Image.Resampling.BICUBIC))
    buffer = io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


def opened(photo: bytes) -> Image.Image:
    return Image.open(io.BytesIO(photo)).convert("RGB")


def batches(photos: Sequence[bytes], size: int) -> list[Sequence[bytes]]:
    return [photos[start : start + size] for start in range(0, len(photos), size)]


class ImageTower(torch.nn.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(checkpoint.folder)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(self.model.get_image_features(pixel_values=pixels).pooler_output)


def with_transformers(tower: ImageTower, checkpoint: Checkpoint) -> Embed:
    processor = transformers.AutoImageProcessor.from_pretrained(checkpoint.folder)

    @torch.inference_mode()
    def embed(batch: Sequence[bytes]) -> np.ndarray:
        return tower(processor(images=[opened(photo) for photo in batch], return_tensors="pt").pixel_values).numpy()

    return lambda photos: np.concatenate([embed(batch) for batch in batches(photos, PEER_BATCH)])


def with_plain_loop(tower: ImageTower, checkpoint: Checkpoint, cores: int, scratch: Path) -> Embed:
    """torch's standard export, on a session with ONNX Runtime's default optimisations."""
    recipe, path = checkpoint.preprocessing(), scratch / "plain.onnx"
    example = torch.zeros(2, 3, recipe.side, recipe.side)
    torch.onnx.export(tower, (example,), path, dynamic_shapes=[{0: "batch"}], verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    mean, deviation = np.float32(recipe.mean), np.float32(recipe.deviation)

    def embed(batch: Sequence[bytes]) -> np.ndarray:
        pixels = (np.stack([recipe.fit(opened(photo)) for photo in batch]) - mean) / deviation
        return session.run(None, {"pixels": pixels.transpose(0, 3, 1, 2)})[0]

    return lambda photos: np.concatenate([embed(batch) for batch in batches(photos, PEER_BATCH)])


def over_http(server: Server) -> Embed:
    def post(batch: Sequence[bytes]) -> list[list[float]]:
        response = server.http.post("/v1/embeddings/images", files=[("files", ("photo.jpg", one)) for one in batch])
        return [item["vector"] for item in response.raise_for_status().json()["items"]]

    def embed(photos: Sequence[bytes]) -> np.ndarray:
        with ThreadPoolExecutor(CLIENTS) as clients:
            return np.array(list(chain.from_iterable(clients.map(post, batches(photos, REQUEST_PHOTOS)))))

    return embed


def timed(embed: Embed, photos: Sequence[bytes]) -> tuple[float, np.ndarray]:
    """Photos a second, and their vectors."""
    embed(photos[:2])  # A warm-up.
    start = time.perf_counter()
    vectors = embed(photos)
    return len(photos) / (time.perf_counter() - start), vectors


def compare(title: str, photos: Sequence[bytes], sample: int, ours: Embed, peers: dict[str, Embed]) -> Iterator[Figure]:
    """The peers keep nothing from one batch to the next, so they are timed on the first `sample` photos."""
    speed, vectors = timed(ours, photos)
    size = np.mean([len(photo) for photo in photos]) / 1000
    yield Figure(f"{len(photos):,} {title} of {size:,.0f} kB: photos a second", speed, ".1f")
    yield Figure("  one photo alone, ms", 1000 * np.median([seconds(ours, [photo]) for photo in photos[:5]]), ".0f")
    measured = {name: timed(embed, photos[:sample]) for name, embed in peers.items()}
    for name, (peer_speed, _) in measured.items():
        yield Figure(f"  {name}", peer_speed, ".1f")
        yield Figure("    Fanlight, as a multiple of that", speed / peer_speed, ".1f", at_least=TARGETS[name])
    cosines = np.vecdot(vectors[:sample], measured[TRANSFORMERS][1])
    yield Figure("  mean cosine to transformers", cosines.mean(), ".4f", at_least=0.98)
    yield Figure("  the lowest", cosines.min(), ".4f")


def measure(usual: int, scratch: Path) -> Iterator[Figure]:
    settings = Settings()
    torch.set_num_threads(settings.cores)
    checkpoint = fetch(settings.image_model, settings.cache_dir / "downloads")
    tower = ImageTower(checkpoint).eval()
    peers = {
        PLAIN: with_plain_loop(tower, checkpoint, settings.cores, scratch),
        TRANSFORMERS: with_transformers(tower, checkpoint),
    }
    grain = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.int16)
    large = [twelve_megapixels(photo, grain) for photo in web_photos(max(2, usual // 4))]

    def speed(server: Server, count: int) -> Iterator[Figure]:
        model = server.http.get("/v1/embeddings/model").raise_for_status().json()
        print(f"  {model['name']}, {model['precision']} on {model['provider']}, {settings.cores} cores")
        yield from compare("web-size photos", web_photos(count), usual, over_http(server), peers)
        # The server keeps nothing of a photo either, so the same ones can be sent again.
        yield from compare("12-megapixel photos", large * (count // usual), len(large), over_http(server), peers)

    yield from at_both_sizes("Embedding: {} photos", speed, usual)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=64, help="web-size, at the usual size; a quarter as many large")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(report(measure(parser.parse_args().photos, Path(folder))))
