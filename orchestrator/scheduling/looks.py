"""Which look of a sequential study is being waited for, and whether one has stopped the study."""

from collections.abc import Callable, Sequence

from orchestrator.analysis.looks import interim_status
from orchestrator.results.episodes import Episode
from orchestrator.results.registration import Registration, RouteSeed
from orchestrator.study.folder import StudyFolder
from orchestrator.study.manifest import Manifest
from orchestrator.study.results import read_comparison


class Looks:
    """Decides from the study folder alone, so that every Slurm job reaches the same decisions by itself."""

    def __init__(
        self,
        study: StudyFolder,
        manifest: Manifest,
        registration: Registration,
        stages: Sequence[list[RouteSeed]],
    ) -> None:
        """`stages` has all that the study is to hold at each look."""
        self._study, self._registration = study, registration
        self._manifests = [manifest.model_copy(update={"route_seeds": stage}) for stage in stages]
        self.current = 0  # from 0
        self.stopped = False
        self._awaited = self._counted()

    @property
    def manifest(self) -> Manifest:
        """The manifest with the current look's episodes, without those that were started ahead of it."""
        return self._manifests[self.current]

    def update(self, is_settled: Callable[[Episode], bool]) -> None:
        """Judge, in order, every look whose episodes are all settled."""
        while not self.stopped:
            while self._awaited and is_settled(self._awaited[-1]):
                self._awaited.pop()
            if self._awaited:
                return
            if self.current + 1 == len(self._manifests) or self._stops():
                self.stopped = True
            else:
                self.current += 1
                self._awaited = self._counted()

    def _stops(self) -> bool:
        return bool(interim_status(read_comparison(self._study, self.manifest), self._registration).stop)

    def _counted(self) -> list[Episode]:
        """The current look's episodes that its verdict waits for: all but the reruns."""
        return [episode for episode in self.manifest.episodes if not episode.repeat]
