"""The five tools: requests in, the repository's answers out."""

import asyncio
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backline.corpus.v1 import corpus_pb2 as pb
from backline_corpus.citations import look_up
from backline_corpus.ledger import LedgerJob
from backline_corpus.repository import Law, Repository, RepositoryView
from backline_corpus.settings import CorpusSettings
from backline_corpus.tree import LAYOUT_FILE, find_root
from backline_service.errors import InvalidArgument, RackError
from backline_service.handlers import Context
from backline_service.serve import Status
from backline_service.workspace import Workspace

if TYPE_CHECKING:
    from backline_corpus.rulings import Rulings

MAX_SKIPPED = 50


class CorpusServicer:
    def __init__(self, settings: CorpusSettings, workspace: Workspace) -> None:
        self._settings = settings
        self._workspace = workspace
        self._start = Path.cwd()
        self._repository: Repository | None = None
        self._rulings: dict[Path, Rulings] = {}

    async def status(self) -> Status:
        try:
            root = await asyncio.to_thread(find_root, self._settings.tree, self._start)
        except RackError as error:
            # Most racks are in no repository, and only one that was named can be missing.
            problems = [(error.message, "Correct --tree.")] if self._settings.tree else []
            return Status("no repository; name one with --tree", problems=problems)
        problems, model = [], "loads on the first search"
        if rulings := self._rulings.get(root):
            embedder = rulings.local.embedder
            model = "loaded" if embedder.model else "not loaded"
            if embedder.failure:
                fix = "Reach the model hub once, or set BACKLINE_EMBEDDING_MODEL to a folder."
                problems = [(f"The embedding model cannot be used: {embedder.failure}", fix)]
        return Status(str(root), problems=problems, details={"model": model})

    async def LawGoverns(
        self, request: pb.LawGovernsRequest, context: Context
    ) -> pb.LawGovernsResponse:
        def answer() -> pb.LawGovernsResponse:
            reading = self._reading()
            paths = [_law(reading.law(path)) for path in request.paths]
            return pb.LawGovernsResponse(paths=paths, **_provenance(reading))

        return await asyncio.to_thread(answer)

    async def TrapsRecall(
        self, request: pb.TrapsRecallRequest, context: Context
    ) -> pb.TrapsRecallResponse:
        def answer() -> pb.TrapsRecallResponse:
            reading = self._reading()
            traps = reading.traps(request.query, request.limit or None)
            return pb.TrapsRecallResponse(
                traps=[pb.Trap(**asdict(trap)) for trap in traps],
                total=len(reading.guides.traps()),
                **_provenance(reading),
            )

        return await asyncio.to_thread(answer)

    async def CompliancePreflight(
        self, request: pb.CompliancePreflightRequest, context: Context
    ) -> pb.CompliancePreflightResponse:
        def answer() -> pb.CompliancePreflightResponse:
            reading = self._reading()
            laws = [reading.law(path) for path in request.paths]
            reading.traps()  # Gives notice if there are none.
            guides, suites = reading.guides, reading.suites()
            response = pb.CompliancePreflightResponse(suites_read=len(suites))
            for law in laws:
                law.guidance.extend(guides.skills_recalled_by(law.path))
                traps = [pb.Trap(**asdict(trap)) for trap in guides.traps_recalled_by(law.path)]
                entry = response.paths.add(path=law.path or ".", law=_law(law), traps=traps)
                for file, found in suites.reaching(law.path):
                    entry.suites.add(file=file, evidence=[asdict(each) for each in found])
            response.MergeFrom(pb.CompliancePreflightResponse(**_provenance(reading)))
            return response

        return await asyncio.to_thread(answer)

    async def JobsProofs(
        self, request: pb.JobsProofsRequest, context: Context
    ) -> pb.JobsProofsResponse:
        def answer() -> pb.JobsProofsResponse:
            reading = self._reading()
            return pb.JobsProofsResponse(
                file=reading.contents.ledger or "",
                jobs=[_job(job, reading) for job in reading.jobs(request.job)],
                total=len(reading.ledger),
                **_provenance(reading),
            )

        return await asyncio.to_thread(answer)

    async def RulingsSearch(
        self, request: pb.RulingsSearchRequest, context: Context
    ) -> pb.RulingsSearchResponse:
        if not request.query.strip():
            raise InvalidArgument("The query is empty. Give some words or a question.")
        reading = await asyncio.to_thread(self._reading)
        rulings = await self._rulings_of(reading)
        found, fallback = await rulings.search(reading, request.query, request.limit or 8)
        if found.unread:
            reading.notices.append(f"{found.unread} documents are not indexed yet. Search again.")
        elif not found.documents:
            reading.notices.append(
                f"The tree has no documents. `documents` in {LAYOUT_FILE} names other places."
            )
        return pb.RulingsSearchResponse(
            mode="rag" if found.ranking == "remote" else "local",
            searched=found.searched,
            ranking=found.ranking,
            results=[
                pb.Ruling(
                    file=each.file,
                    title=each.title,
                    **asdict(each.passage),
                    **asdict(each.standing),
                )
                for each in found.rulings
            ],
            documents=found.documents,
            pending=found.pending,
            fallback=fallback,
            **_provenance(reading),
        )

    def _reading(self) -> RepositoryView:
        root = find_root(self._settings.tree, self._start)
        if self._repository is None or self._repository.tree.root != root:
            self._repository = Repository(root)
        return RepositoryView(self._repository)

    async def _rulings_of(self, reading: RepositoryView) -> "Rulings":
        root = reading.tree.root
        if root not in self._rulings:
            # NumPy and the index stay out of a service that is never asked to search.
            module = await asyncio.to_thread(import_module, "backline_corpus.rulings")
            in_tree = self._workspace.root.is_relative_to(root)
            cache = None if in_tree else self._workspace.state("corpus")
            self._rulings.setdefault(root, module.Rulings(self._settings, reading.tree, cache))
        return self._rulings[root]


def _provenance(reading: RepositoryView) -> dict[str, Any]:
    skipped = list(dict.fromkeys(reading.skipped))
    notices = reading.notices
    if len(skipped) > MAX_SKIPPED:
        notices = [*notices, f"{len(skipped) - MAX_SKIPPED} more were skipped."]
    return {
        "tree": str(reading.tree.root),
        "notice": " ".join(notices),
        "skipped": [asdict(each) for each in skipped[:MAX_SKIPPED]],
    }


def _law(law: Law) -> pb.PathLaw:
    return pb.PathLaw(
        path=law.path or ".",
        governed=law.row is not None,
        warning=law.warning,
        guidance=[pb.Guidance(**asdict(each)) for each in law.guidance],
        **(asdict(law.row) if law.row else {}),
    )


def _job(job: LedgerJob, reading: RepositoryView) -> pb.JobRow:
    ledger = reading.contents.ledger or ""
    found = [look_up(each, ledger, reading.tree, reading.contents) for each in job.citations]
    problems = [finding.problem for finding in found if finding.problem]
    if job.proven and not found:
        problems = ["The row is tier 1 but cites no test."]
    proofs = (
        pb.Proof(
            file=each.file,
            test=each.test,
            line=each.line,
            exists=not each.problem if each.checked else None,
        )
        for each in found
    )
    return pb.JobRow(
        job=job.name,
        tier=job.tier,
        tier_number=job.tier_number,
        proven=job.proven,
        state="proven" if job.proven else "owed",
        evidence=job.evidence,
        probe_cell=job.probe_cell,
        line=job.line,
        proof=next(proofs, None),
        probe=pb.Probe(**asdict(job.probe)) if job.probe else None,
        warning=" ".join(problems),
    )
