"""Ranks the species of a leaf photo."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from emberwatch.leaves.embedding import network
from emberwatch.leaves.identification import Identification
from emberwatch.leaves.methods import Method
from emberwatch.leaves.model import LeafModel
from emberwatch.leaves.model_file import load_model
from emberwatch.leaves.reading import RECIPES, read_leaf
from emberwatch.paths import shipped_file
from emberwatch.pictures.files import pictures_at
from emberwatch.pictures.loading import load_frames
from emberwatch.pictures.picture import Picture, UnreadablePicture

STARTER_MODEL = shipped_file("leaf-starter.model")


class LeafIdentifier:
    """Safe to share between threads. With no `model` it uses the starter model."""

    def __init__(
        self,
        model: LeafModel | Path | str | None = None,
        load: Callable[[Path | bytes, int | None], list[Picture]] = load_frames,
    ) -> None:
        self._is_starter = model is None
        self.model = model if isinstance(model, LeafModel) else load_model(model or STARTER_MODEL)
        self._load = load
        if self.model.method is Method.BEST:
            # A broken install shows now, and not at the first photo.
            network()

    @property
    def species(self) -> tuple[str, ...]:
        return self.model.species

    @property
    def note(self) -> str:
        """The model's limit, to be shown with its rankings."""
        which = "The starter model" if self._is_starter else "This model"
        return f"{which} knows its {len(self.species)} species only, and ranks no other."

    def identify(self, source: Path | str | bytes) -> Identification:
        """A file that cannot be read gives an `error` and no ranking; nothing is raised."""
        source = source if isinstance(source, bytes) else Path(source)
        try:
            picture = self._load(source, RECIPES[self.model.method].at_least)[0]
        except UnreadablePicture as error:
            return Identification(error=str(error), unfinished=error.unfinished)
        return self.identify_picture(picture)

    def identify_picture(self, picture: Picture) -> Identification:
        reading = read_leaf(picture.image, self.model.method, self.model.cuts_out)
        ranked = self.model.rank(reading, picture.place)
        return replace(ranked, taken=picture.taken, image=picture.image)

    def identify_files(self, paths: Iterable[Path | str]) -> Iterator[tuple[str, Identification]]:
        """Each file, and each picture under each folder, with its path spelt as it was given."""
        for path, fault in pictures_at(paths):
            yield path, Identification(error=fault) if fault else self.identify(path)
