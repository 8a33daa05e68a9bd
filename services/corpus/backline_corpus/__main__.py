"""Serves the corpus backend: `python -m backline_corpus`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from backline.corpus.v1 import corpus_pb2
from backline_corpus.servicer import CorpusServicer
from backline_corpus.settings import CorpusSettings
from backline_service.serve import Backend, Host, serve


@asynccontextmanager
async def build(host: Host) -> AsyncIterator[Backend]:
    servicer = CorpusServicer(CorpusSettings(), host.workspace)
    yield Backend(servicer, servicer.status)


serve("corpus", corpus_pb2, build)
