"""daw_project: making, opening, saving, listing and checking projects."""

from collections.abc import Iterable
from pathlib import Path

from backline.opendaw.v1.files_pb2 import DawProjectRequest, DawProjectResponse
from backline_opendaw.engine.sample_holds import SampleHold
from backline_opendaw.inspection import validation
from backline_opendaw.interchange.exporting import FORMATS, ExportRequest, export, writable_export
from backline_opendaw.interchange.importing import SONG_SUFFIXES, import_files
from backline_opendaw.project.edit import Edit
from backline_opendaw.project.library import Library
from backline_opendaw.project.project import Project
from backline_service.errors import InvalidArgument
from backline_service.workspace import Workspace, fold_name


class ProjectActions:
    def __init__(self, library: Library, workspace: Workspace) -> None:
        self._library = library
        self._workspace = workspace

    async def run(self, request: DawProjectRequest) -> DawProjectResponse:
        library, name = self._library, request.name or request.project
        if request.path and request.action not in ("open", "save"):
            raise InvalidArgument("Only the actions open and save take a path.")
        match request.action:
            case "list":
                return DawProjectResponse(
                    project=library.default_name or "", projects=library.names()
                )
            case "new":
                project = await library.create(name)
                await library.make_default(project)
                return await self._describe(project)
            case "open":
                return await self._open(name, request.path)
            case "save":
                return await self._save(request)
            case _:
                return await self._validate(await library.choose(name))

    async def _open(self, name: str, path: str) -> DawProjectResponse:
        if path:
            with SampleHold():
                return await self._open_file(name, self._workspace.readable(path))
        if not name:
            raise InvalidArgument("Give the name of a project, or the path of a file to open.")
        project = self._library.get(name)
        await project.save()
        await self._library.make_default(project)
        return await self._describe(project)

    async def _open_file(self, name: str, path: Path) -> DawProjectResponse:
        warnings: list[str] = []

        async def fill(edit: Edit) -> None:
            warnings.extend((await import_files(edit, [str(path)], "", "adopt")).warnings)

        if path.suffix.lower() in SONG_SUFFIXES:
            project = await self._library.create(name, fallback=path.stem, fill=fill)
        else:
            project, dropped = await self._library.import_file(name, path)
            if dropped:
                warnings.append(f"openDAW dropped {dropped} regions that overlap or are damaged.")
        await self._library.make_default(project)
        return await self._describe(project, warnings)

    async def _save(self, request: DawProjectRequest) -> DawProjectResponse:
        library, name = self._library, request.name
        copy = self._copy_request(request.path) if request.path else None
        project = await library.choose(request.project)
        od = await project.save()
        if name and fold_name(name) != fold_name(project.name):
            project = await library.create(name, od)
        response = await self._describe(project)
        if copy:
            async with project.edit() as edit:
                exported = await export(edit, copy)
            response.path = self._workspace.relative(exported.path)
            response.warnings.extend(f"Not carried: {each}" for each in exported.not_carried)
            response.warnings.extend(exported.warnings)
        return response

    def _copy_request(self, path: str) -> ExportRequest:
        """Checked now, so that a bad path makes no second project."""
        named = path if Path(path).suffix.lower() in FORMATS else f"{path}.od"
        return ExportRequest(path=str(writable_export(self._workspace, named)))

    async def _validate(self, project: Project) -> DawProjectResponse:
        async with project.edit() as edit:
            faults = await validation.faults(edit)
        response = await self._describe(project, faults)
        response.ClearField("path")
        response.ok = not response.warnings
        return response

    async def _describe(self, project: Project, warnings: Iterable[str] = ()) -> DawProjectResponse:
        async with project.edit() as edit:
            missing = validation.missing_samples(edit)
            set_aside = [
                f"Another program replaced {project.od_path.name}. Its version is not in this "
                f"project: open {self._workspace.relative(path)} by path, or delete it."
                for path in project.outside_versions()
            ]
            return DawProjectResponse(
                project=project.name,
                path=self._workspace.relative(project.od_path),
                tracks=[track.name for track in edit.song.tracks],
                missing_samples=missing,
                warnings=[*validation.silences(edit, missing), *set_aside, *warnings],
            )
