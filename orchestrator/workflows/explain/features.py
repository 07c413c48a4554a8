"""The image model behind KID. Only this module needs the `kid` extra."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image

from orchestrator.results.explanation import FeatureModelInfo
from routekit.errors import InputError
from routekit.files import write_atomically

_BATCH = 16


class FeatureModel:
    """A timm model without its classifier: for Inception-v3, the 2,048 pooled features."""

    def __init__(self, name: str) -> None:
        """Load the model from the folder `name`, or else from that repository on Hugging Face.

        It is moved to the GPU only when the first frames arrive, so the controls can have the GPU until then.
        """
        folder = Path(name).expanduser()
        source = f"local-dir:{folder}" if folder.is_dir() else f"hf-hub:{name}"
        try:
            self._model = timm.create_model(source, pretrained=True, num_classes=0).eval()
        except Exception as error:  # the hub's client, timm and safetensors each have their own
            cause = str(error).strip().partition("\n")[0][:200]
            raise InputError(
                f"the model {name} cannot be loaded ({type(error).__name__}: {cause}); give --model a timm model "
                "on Hugging Face, or a folder with its config.json and model.safetensors"
            ) from error
        settings = timm.data.resolve_model_data_config(self._model)
        _, self._height, self._width = settings["input_size"]
        self._mean, self._std = (np.array(settings[key], np.float32) for key in ("mean", "std"))
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        digest = hashlib.sha256(repr(settings).encode())
        for tensor in self._model.state_dict().values():
            digest.update(tensor.numpy().tobytes())
        self.info = FeatureModelInfo(
            name=name, sha256=digest.hexdigest(), input=(self._width, self._height), device=self._device
        )

    def features(self, folder: Path, files: Sequence[str]) -> NDArray[np.float32]:
        """The features of one capture's frames, shape (frames, dim). They are cached in the capture's folder."""
        cached = folder / f"features-{self.info.sha256:.16}.npy"
        if not cached.exists():
            batches = (files[first : first + _BATCH] for first in range(0, len(files), _BATCH))
            content = io.BytesIO()
            np.save(
                content, np.concatenate([self._run([folder / file for file in batch]) for batch in batches])
            )
            write_atomically(cached, content.getvalue())
        return np.asarray(np.load(cached), np.float32)

    def _run(self, files: Sequence[Path]) -> NDArray[np.float32]:
        batch = torch.from_numpy(np.stack([self._pixels(file) for file in files])).permute(0, 3, 1, 2)
        # Without TF32, which would make the features depend on the card.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            return np.asarray(self._model.to(self._device)(batch.to(self._device)).cpu().numpy())

    def _pixels(self, file: Path) -> NDArray[np.float32]:
        """The whole frame, resized with no crop and normalised."""
        with Image.open(file) as image:
            resized = image.resize((self._width, self._height), Image.Resampling.BICUBIC)
        return (np.asarray(resized, np.float32) / 255 - self._mean) / self._std
