"""Photos and texts to unit vectors, on ONNX Runtime."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import structlog
from numpy.typing import NDArray
from tokenizers import Tokenizer

from fanlight.embedding import cache, metrics, samples, sessions
from fanlight.embedding.scheduling import Batcher, Workers
from fanlight.embedding.sessions import Session, Target
from fanlight.shared import limits
from fanlight.shared.embedder import ImageModel, Vector, Vectors
from fanlight.shared.errors import FanlightError, SetupError
from fanlight.shared.settings import Settings

log = structlog.get_logger()

_GPU_BATCH = 32
_BACKLOG = 8 * limits.BATCH_PHOTOS
_STUCK_SECONDS = 120
_WITNESS_COSINE = 0.98


def open_engine(settings: Settings) -> "Engine":
    """Load the model, after downloading and exporting it if this is its first use."""
    if settings.device == "cuda":
        sessions.require_cuda()
        return _open(settings, "cuda")
    if settings.device == "auto" and sessions.cuda_installed():
        try:
            return _open(settings, "cuda")
        except SetupError as error:
            log.warning("CUDA is installed but cannot be used, so the model runs on the CPU", reason=str(error))
    return _open(settings, "cpu")


def _open(settings: Settings, target: Target) -> "Engine":
    folder = cache.exported(settings.image_model, target, settings.cache_dir)
    try:
        return Engine(folder, target, cores=settings.cores, batch=_GPU_BATCH if target == "cuda" else 1)
    except SetupError:
        raise
    except Exception as error:  # each library has its own exceptions for a damaged file
        raise SetupError(f"The cached model cannot be used: {error}. Delete {folder} and start again.") from error


class Engine:
    """An `Embedder`. Its methods block, and any number of threads may call them.

    Each worker takes one photo from bytes to vector, so one decodes while another infers. On the CPU there is a worker
    for each core and no batching, which is as fast and keeps a vector independent of other photos. For a GPU, further
    workers hold decoded photos, so that the next batch is ready when the last one ends.
    """

    def __init__(self, folder: Path, target: Target, *, cores: int, batch: int) -> None:
        self._manifest = cache.Manifest.model_validate_json((folder / cache.MANIFEST).read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / cache.TOKENIZER))
        self._image_tower = _one_at_a_time(Session(folder / cache.IMAGE_GRAPH, target), batch)
        self._text_tower = _one_at_a_time(Session(folder / cache.TEXT_GRAPH, target), batch)
        witness = self._image_tower(self._manifest.preprocessing.fit(samples.picture(0)))
        if witness @ np.array(self._manifest.witness) < _WITNESS_COSINE:
            raise ValueError("it is damaged, or was exported on a different kind of processor")
        self._decoding = threading.Semaphore(cores)
        self._workers = Workers(cores + 2 * (batch - 1), backlog=_BACKLOG, patience=_STUCK_SECONDS)

    @property
    def model(self) -> ImageModel:
        return self._manifest.model

    def embed_images(self, photos: Sequence[bytes], *, bulk: bool = False) -> list[Vector | FanlightError]:
        return [future.result() for future in self._workers.submit(self._embed_photo, photos, bulk=bulk)]

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        vectors = [future.result() for future in self._workers.submit(self._embed_text, texts)]
        return np.array(vectors, np.float32).reshape(len(texts), self.model.dimensions)

    def check(self) -> None:
        self._workers.check()

    def close(self) -> None:
        self._workers.close()

    @metrics.RUN_SECONDS.labels("photo").time()
    def _embed_photo(self, photo: bytes) -> Vector | FanlightError:
        try:
            with self._decoding:
                pixels = self._manifest.preprocessing.pixels(photo)
            return self._image_tower(pixels)
        except FanlightError as error:
            metrics.FAILED.labels("photo").inc()
            return type(error)(str(error))  # without the traceback, which would keep the decoded pixels alive
        except Exception as error:
            metrics.FAILED.labels("model").inc()
            log.exception("The model failed on a photo")
            return FanlightError(f"The model failed on this photo: {error}")

    @metrics.RUN_SECONDS.labels("text").time()
    def _embed_text(self, text: str) -> Vector:
        encodable = text.encode(errors="replace").decode()  # JSON can carry half of a surrogate pair
        return self._text_tower(np.array(self._tokenizer.encode(encodable).ids, np.int64))


def _one_at_a_time(session: Session, batch: int) -> Callable[[NDArray[Any]], Vector]:
    return Batcher(session.embed, batch) if batch > 1 else lambda item: session.embed(item[None])[0]
